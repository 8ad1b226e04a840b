"""kfree against its peers: groups, seconds and peak memory, with every radius checked.

Each run has a fresh process of its own, whose memory is read from Linux's /proc. Seconds are the
best of a second's repeats. A peer gets points that are already Euclidean, outside its time.
"""

import argparse
import multiprocessing
import resource
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from statistics import geometric_mean, median

import numpy as np
from matplotlib.figure import Figure
from sklearn.datasets import load_digits, load_sample_image

import common
import kfree
from common import Case, as_euclidean, duration, print_header, print_row, timed, with_peak_memory
from peers import PEERS

EFFORT_0, DEFAULT, EFFORT_3 = "kfree effort=0", "kfree effort=1", "kfree effort=3"
OURS = {
    EFFORT_0: partial(kfree.cluster, effort=0),
    DEFAULT: partial(kfree.cluster, effort=1),
    EFFORT_3: partial(kfree.cluster, effort=3),
}
ADDRESS_SPACE = 10 * 2**30  # a peer that needs more fails, rather than the machine
ROUNDING = 1e-9  # the check here uses another formula than kfree
PEER_ROUNDING = 1e-6  # deeptime computes in float32


@dataclass(frozen=True)
class Run:
    """What one method made of one set."""

    groups: int
    seconds: float
    megabytes: float
    worst: float  # the largest distance to a centre ÷ the radius, as chords on a sphere


@dataclass(frozen=True)
class Score:
    """One set's runs by method, and the groups and seconds of the peers in `peers.tsv`."""

    name: str
    runs: dict[str, Run]
    listed: dict[str, tuple[int, float]]
    second_thread: float  # how many times as fast two threads are as one

    def peers(self) -> dict[str, Run]:
        """The peers of this run that kept the radius."""
        ran = {name: run for name, run in self.runs.items() if name in PEERS}
        return {name: run for name, run in ran.items() if run.worst <= 1 + PEER_ROUNDING}

    def best(self) -> tuple[int, str]:
        """The fewest groups of any peer, and its name."""
        counts = [(run.groups, name) for name, run in self.peers().items()]
        return min(counts + [(groups, name) for name, (groups, _) in self.listed.items()])

    def fastest(self) -> str:
        return min(self.peers(), key=lambda name: self.runs[name].seconds)

    def listed_fastest(self) -> str:
        """Of the peers in this run, the one that `peers.tsv` has as the fastest."""
        known = self.listed.keys() & self.peers()
        return min(known, key=lambda name: self.listed[name][1], default=self.fastest())

    def speed(self, method: str, other: str) -> float:
        return self.runs[other].seconds / self.runs[method].seconds

    def groups(self, method: str, other: str) -> float:
        return self.runs[method].groups / self.runs[other].groups


RATIOS: dict[str, Callable[[Score], float]] = {
    "effort=1: groups ÷ best peer's": lambda s: s.runs[DEFAULT].groups / s.best()[0],
    "effort=1: speed ÷ fastest peer's": lambda s: s.speed(DEFAULT, s.fastest()),
    "effort=3: groups ÷ best peer's": lambda s: s.runs[EFFORT_3].groups / s.best()[0],
    "effort=3: time ÷ effort=1's": lambda s: s.speed(DEFAULT, EFFORT_3),
    "effort=0: groups ÷ fastest peer's": lambda s: s.groups(EFFORT_0, s.fastest()),
    "effort=0: speed ÷ fastest peer's": lambda s: s.speed(EFFORT_0, s.fastest()),
    "two threads' speed ÷ one's": lambda s: s.second_thread,
}
LISTED_RATIOS: dict[str, Callable[[Score], float]] = {
    "groups": lambda s: s.groups(EFFORT_0, s.listed_fastest()),
    "speed": lambda s: s.speed(EFFORT_0, s.listed_fastest()),
}


def default_cases() -> list[Case]:
    """Generated sets, and two that scikit-learn ships."""
    pixels = load_sample_image("flower.jpg")[::2, ::2].reshape(-1, 3)
    # Of low intrinsic dimension: in round clumps of 384, any mean beats any data point by far.
    directions = (common.uniform(10_000, 8) - 0.5) @ (common.uniform(8, 384, seed=1) - 0.5)
    return [
        Case("uniform", common.uniform(50_000), "euclidean", common.radius_for(50_000)),
        Case("clumped", common.clumped(50_000, 3), "euclidean", 0.03),
        Case("places", common.places(50_000), "haversine", 25_000),
        Case("flower_rgb", pixels.astype(np.float64), "euclidean", 10),
        Case("digits", load_digits().data, "euclidean", 26),
        Case("directions", directions, "cosine", 0.1),
    ]


def listed_peers(table: Path, name: str) -> dict[str, tuple[int, float]]:
    """The groups and seconds of the peers that the table has as keeping the radius on a set."""
    return {
        row["peer"]: (int(row["groups"]), float(row["seconds"]))
        for row in common.read_tsv(table)
        if row["case"] == name and row["groups"] and float(row["worst"]) <= 1
    }


def measure(case: Case, method: str) -> Run:
    """Runs in a process of its own."""
    resource.setrlimit(resource.RLIMIT_AS, (ADDRESS_SPACE, ADDRESS_SPACE))
    points, radius = as_euclidean(case)
    if method in PEERS:
        call = partial(PEERS[method], points, radius)
        peak, (seconds, (centres, labels)) = with_peak_memory(lambda: timed(call))
    else:
        ours = partial(OURS[method], case.points, case.radius, metric=case.metric)
        peak, (seconds, result) = with_peak_memory(lambda: timed(ours))
        centres, labels = as_euclidean(replace(case, points=result.centers))[0], result.labels
    worst = np.linalg.norm(points - centres[labels], axis=1).max() / radius
    return Run(len(np.unique(labels)), seconds, peak / 1e6, worst)


def run_methods(case: Case, timeout: float) -> Iterator[tuple[str, Run]]:
    """Each method's run, printed as it ends. A peer may run out of time or memory."""
    processes = multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload(
        ["deeptime.clustering", "matplotlib.figure", "sklearn.datasets"]
    )
    for method in [*OURS, *PEERS]:
        with processes.Pool(1) as pool:
            try:
                run = pool.apply_async(measure, (case, method)).get(timeout)
            except (MemoryError, multiprocessing.TimeoutError) as error:
                if method in OURS:
                    raise
                print_row([case.name, method, type(error).__name__, "", "", ""])
                continue
        figures = [f"{run.groups:,}", duration(run.seconds), f"{run.megabytes:.0f}"]
        print_row([case.name, method, *figures, f"{run.worst:.6f}"])
        if method in OURS and run.worst > 1 + ROUNDING:
            raise SystemExit(f"{method} broke the radius on {case.name}")
        yield method, run


def second_thread(case: Case) -> float:
    """One thread's time ÷ two threads'. They take turns, so that both meet the same noise."""
    call = partial(kfree.cluster, case.points, case.radius, metric=case.metric)
    ratios = []
    for _ in range(5):
        (slow, one), (fast, two) = (timed(partial(call, workers=w), 0.15) for w in (1, 2))
        if not np.array_equal(one.labels, two.labels):
            raise SystemExit(f"one thread and two gave different labels on {case.name}")
        ratios.append(slow / fast)
    return median(ratios)


def print_summary(scores: list[Score]) -> None:
    print_header("Ratios", ["set", "best peer", "fastest peer", *RATIOS])
    for score in scores:
        ratios = (f"{ratio(score):.3g}" for ratio in RATIOS.values())
        print_row([score.name, "{1} ({0:,})".format(*score.best()), score.fastest(), *ratios])
    means = (f"**{geometric_mean(map(ratio, scores)):.3g}**" for ratio in RATIOS.values())
    print_row(["**geometric mean**", "", "", *means])
    if any(score.listed for score in scores):
        print("\neffort=0 ÷ the peer that is fastest in peers.tsv, as timed in this run:")
        for name, ratio in LISTED_RATIOS.items():
            print(f"- {name}: {geometric_mean(map(ratio, scores)):.3g}")


def plot(scores: list[Score], path: Path) -> None:
    """Groups against time, both relative to the peers: a dot a set, a diamond for their mean."""
    figure = Figure(figsize=(7.5, 4.5), layout="constrained")
    axes = figure.subplots()
    for method in [EFFORT_0, DEFAULT, EFFORT_3, *PEERS]:
        ran = [s for s in scores if method in OURS or method in s.peers()]
        if not ran:
            continue
        times = [s.speed(s.fastest(), method) for s in ran]
        groups = [s.runs[method].groups / s.best()[0] for s in ran]
        (dots,) = axes.plot(times, groups, "o", alpha=0.45, markeredgewidth=0)
        mean = geometric_mean(times), geometric_mean(groups)
        axes.plot(*mean, "D", color=dots.get_color(), markersize=10, mec="black", label=method)
    axes.axhline(1, color="grey", linewidth=0.8)
    axes.axvline(1, color="grey", linewidth=0.8)
    axes.set(xscale="log", xlabel="time ÷ the fastest peer's", ylabel="groups ÷ the best peer's")
    axes.xaxis.set_major_formatter("{x:g}")
    figure.legend(loc="outside right upper", title="dot: one set\ndiamond: geometric mean")
    figure.savefig(path, dpi=130)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, help="with cases.tsv and NAME.npz files")
    parser.add_argument("--only", nargs="+", default=[], metavar="NAME", help="sets to run")
    parser.add_argument("--radius-factor", type=float, default=1, help="multiplies every radius")
    parser.add_argument("--timeout", type=float, default=120, help="seconds for each run")
    parser.add_argument("--plot", type=Path, metavar="OUT", help="draws groups against time")
    options = parser.parse_args()

    if options.folder:
        cases = common.load_cases(options.folder, options.only)
    else:
        cases = [case for case in default_cases() if case.name in options.only or not options.only]
    table = options.folder and options.folder / "peers.tsv"
    table_applies = table and table.is_file() and options.radius_factor == 1

    common.print_machine()
    print_header("Runs", ["set", "method", "groups", "time", "peak MB", "farthest ÷ radius"])
    scores = []
    for case in cases:
        scaled = replace(case, radius=case.radius * options.radius_factor)
        runs = dict(run_methods(scaled, options.timeout))
        listed = listed_peers(table, case.name) if table_applies else {}
        score = Score(case.name, runs, listed, second_thread(scaled))
        if score.peers():
            scores.append(score)
    if scores:
        print_summary(scores)
        if options.plot:
            plot(scores, options.plot)


if __name__ == "__main__":
    main()
