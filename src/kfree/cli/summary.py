"""The few lines on standard error that say what was read and what came of it."""

import sys

import numpy as np

from kfree import Clustering
from kfree.cli.arguments import METRES_IN
from kfree.cli.points import Points
from kfree.cli.tables.table import Floats

MIN_ROWS_WITH_TOTAL = 4  # among fewer, the likes of 1, 2, 3 add up by chance


def counted(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def print_input(points: Points) -> None:
    table, n_left_out = points.table, points.n_without_coordinates
    rows = f"{len(points.values) + n_left_out:,} from {table.source}"
    rows += "" if table.has_header else ", with no header"
    rows += f"; {n_left_out:,} without coordinates, in no group" if n_left_out else ""
    weights = f", weighted by {points.weights_column.name!r}" if points.weights_column else ""
    _print("rows", rows)
    _print("columns", f"{points.coordinates}{weights}")
    if _ends_in_a_total(points.values):
        _print("hint", "the last row is the sum of the others; if it is a total, remove it")


def print_groups(points: Points, result: Clustering, unit: str | None = None) -> None:
    print_input(points)
    smallest, largest = result.sizes.min(), result.sizes.max()
    sizes = (f"{smallest:,} to " if smallest < largest else "") + counted(largest, "row")
    _print(
        "groups", f"{result.n_clusters:,}, of {sizes}, in the column {points.table.label_name!r}"
    )
    if result.metric == "haversine":
        unit = unit or "m"
        _print("radius", f"at most {result.radii.max() / METRES_IN[unit]:.6g} {unit}")
    else:
        _print("radius", f"at most {result.radii.max():.6g}")
    if result.radius is None or len(points.values) == 1:
        return
    if result.n_clusters == 1:
        _print("hint", "all rows fit in one group; `kfree scan` helps to find a smaller radius")
    elif not result.radii.any():
        _print("hint", "every point is alone; `kfree scan` helps to find a larger radius")


def _ends_in_a_total(values: Floats) -> bool:
    if len(values) < MIN_ROWS_WITH_TOTAL or not values[-1].any():
        return False
    with np.errstate(all="ignore"):
        return np.allclose(values[:-1].sum(axis=0), values[-1], atol=0)


def _print(topic: str, text: str) -> None:
    print(f"{topic + ':':<9}{text}", file=sys.stderr)
