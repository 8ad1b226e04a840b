"""`kfree.plot.groups` on a million points, beside a plain scatter coloured by label.

    python benchmarks/plotting.py [plane map projected alone]

Each time runs from an empty figure to a finished PNG of 1,200 × 900 pixels.
"""

import io
import sys
from collections.abc import Callable

from matplotlib.axes import Axes
from matplotlib.figure import Figure

import kfree
from common import (
    Case,
    duration,
    places,
    print_header,
    print_machine,
    print_row,
    radius_for,
    timed,
    uniform,
)

N = 1_000_000
CASES = {
    "plane": lambda: Case("2-D", uniform(N), "euclidean", radius_for(N)),
    "map": lambda: Case("latitude and longitude", places(N), "haversine", 50_000),
    "projected": lambda: Case("3-D", uniform(N, 3), "euclidean", 0.1),
    "alone": lambda: Case("2-D, radius 0", uniform(N), "euclidean", 0),
}


def seconds_to_draw(draw: Callable[[Axes], object]) -> float:
    def save() -> None:
        figure = Figure(figsize=(8, 6), dpi=150)
        draw(figure.add_subplot())
        figure.savefig(io.BytesIO(), format="png")

    return timed(save)[0]


def compare(case: Case) -> None:
    result = kfree.cluster(case.points, case.radius, metric=case.metric, effort=0)
    ours = seconds_to_draw(lambda ax: kfree.plot.groups(case.points, result, ax))
    plain = seconds_to_draw(lambda ax: ax.scatter(*case.points.T[:2], s=1, c=result.labels))
    print_row([case.name, f"{result.n_clusters:,}", duration(ours), duration(plain)])


if __name__ == "__main__":
    print_machine()
    print_header(f"Drawing {N:,} points", ["points", "groups", "kfree.plot.groups", "scatter"])
    for name in sys.argv[1:] or CASES:
        compare(CASES[name]())
