"""The command's start-up beside NumPy's, and its reading and writing beside pandas'.

    python benchmarks/command_line.py [--rows N] [start] [TABLE ...]

Every figure is of a process of its own, imports included. It needs Linux, for the peak memory.
"""

import argparse
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from common import duration, places, print_header, print_machine, print_row, timed

# Both sides read the table, take its coordinates, and write it with labels that cost nothing.
KFREE = """
import kfree, numpy as np, sys
from kfree.cli import main

def label(points, radius, metric, **options):
    groups = np.arange(len(points) // 40 + 1)
    labels = np.arange(len(points)) // 40
    return kfree.Clustering(labels, groups, groups, groups, groups, groups, metric, radius)

kfree.cluster = label
assert main(["cluster", sys.argv[1], "-o", sys.argv[2], *{options}]) == 0
"""
PANDAS = """
import numpy as np, pandas as pd, sys

table = pd.read_csv(sys.argv[1], **{style})
points = table[{columns}].to_numpy(float)
table["cluster"] = np.arange(len(points)) // 40
table.to_{suffix}(sys.argv[2], index=False, **{style})
"""
PRINT_PEAK = "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
TABLES = {
    "stops": "id, name, lat, lon, parcels",
    "semicolons": "the same, with decimal commas",
    "gaps": "the same, 1% without coordinates",
    "parquet": "the first, written as Parquet",
    "floats": "x, y with 17 digits",
    "integers": "x, y up to 9,999",
    "wide": "1,536 columns, in 1/200 of the rows",
}


def make_table(kind: str, n: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    if kind == "floats":
        return pd.DataFrame(rng.random((n, 2)), columns=["x", "y"])
    if kind == "integers":
        return pd.DataFrame(rng.integers(10_000, size=(n, 2)), columns=["x", "y"])
    if kind == "wide":
        return pd.DataFrame(rng.normal(size=(n // 200, 1536)).round(6)).add_prefix("e")
    lat, lon = places(n).round(6).T
    if kind == "gaps":
        lat[::100] = lon[::100] = np.nan
    names = [f"Stop {number}" for number in range(n)]
    parcels = rng.integers(1, 9, n)
    return pd.DataFrame({"id": range(n), "name": names, "lat": lat, "lon": lon, "parcels": parcels})


def python(*arguments: object) -> str:
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def race(commands: list[list[object]], rounds: int) -> list[tuple[float, str]]:
    """Each command's best seconds and its output. They take turns, so that noise hits all alike."""
    runs = [[timed(partial(python, *command), 0) for command in commands] for _ in range(rounds)]
    return [min(own) for own in zip(*runs, strict=True)]


def compare_start() -> None:
    print_header("Start-up", ['python -c "import numpy"', "kfree --help"])
    results = race([["-c", "import numpy"], ["-m", "kfree", "--help"]], rounds=30)
    print_row(duration(seconds) for seconds, _ in results)


def compare_table(kind: str, n: int, folder: Path) -> None:
    suffix = "parquet" if kind == "parquet" else "csv"
    source, target = folder / "in.csv", folder / f"out.{suffix}"
    style = {"sep": ";", "decimal": ","} if kind == "semicolons" else {}
    table = make_table(kind, n)
    table.to_csv(source, index=False, **style)
    columns, radius = (["lat", "lon"], "1km") if "lat" in table else (list(table), "1")
    options = ["--radius", radius, "--columns", ",".join(columns)]
    theirs = PANDAS.format(style=style, columns=columns, suffix=suffix)
    programs = KFREE.format(options=options), theirs
    results = race([["-c", program + PRINT_PEAK, source, target] for program in programs], rounds=3)
    times = (duration(seconds) for seconds, _ in results)
    sizes = (f"{int(kibibytes) * 1024 / 1e6:.0f} MB" for _, kibibytes in results)
    print_row([TABLES[kind], f"{source.stat().st_size / 1e6:.0f} MB", *times, *sizes])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["start", *TABLES], help=", ".join(TABLES))
    parser.add_argument("--rows", type=int, default=2_000_000)
    args = parser.parse_args()
    print_machine()
    if "start" in args.parts:
        compare_start()
    if kinds := [kind for kind in TABLES if kind in args.parts]:
        print_header(
            f"Reading and writing {args.rows:,} rows (pandas {pd.__version__})",
            ["table", "file", "kfree", "pandas", "kfree's memory", "pandas' memory"],
        )
        with tempfile.TemporaryDirectory() as folder:
            for kind in kinds:
                compare_table(kind, args.rows, Path(folder))


if __name__ == "__main__":
    main()
