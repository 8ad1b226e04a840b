"""Draws the two articles' experiments: python examples/pictures.py [FOLDER]

k-means.png shows generated points before and after k-means, and three-stages.png the eight
points after each stage of the clustering by radius.
"""

import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import kfree
from kfree import experiment

EIGHT_POINTS = np.array([[0.4], [1], [2.5], [3.1], [1.5], [1.55], [2], [1.95]])
RADIUS = 0.6


def before_and_after() -> Figure:
    columns, bases = experiment.get_random_points(100, 2, 2, 3, seed=1)
    figure = Figure(figsize=(9, 4), layout="constrained")
    before, after = figure.subplots(1, 2, sharex=True, sharey=True)
    before.plot(*columns, "o", color="tab:gray", markeredgewidth=0)
    before.plot(*bases, "X", color="tab:red", markersize=9)
    before.set_title("100 points and their 3 base points")
    kfree.plot.groups(columns.T, kfree.kmeans(columns.T, 3), after)
    after.set_title("after k-means with k = 3")
    for axes in before, after:
        axes.set_aspect("equal", adjustable="box")
    return figure


def three_stages() -> Figure:
    split = experiment.get2(EIGHT_POINTS, RADIUS)
    merged = experiment.pingClass(EIGHT_POINTS, split, RADIUS)
    dissolved = experiment.deepPingClass(EIGHT_POINTS, merged, RADIUS)
    stages = {
        "split (get2)": split,
        "merge (pingClass)": merged,
        "dissolve (deepPingClass)": dissolved,
    }
    figure = Figure(figsize=(13, 2.2), layout="constrained")
    for axes, (name, groups) in zip(figure.subplots(1, 3), stages.items(), strict=True):
        kfree.plot.groups(EIGHT_POINTS, as_result(groups), axes)
        axes.set_title(f"{name}: {len(groups)} groups")
        axes.set_aspect("equal", adjustable="box")
        axes.set(xlim=(-0.3, 3.8), ylim=(-0.7, 0.7))
    return figure


def as_result(groups: list[np.ndarray]) -> kfree.Clustering:
    """A stage's groups from left to right, so that they keep their colours between stages."""
    groups = sorted(groups, key=lambda group: EIGHT_POINTS[group].min())
    labels = np.empty(len(EIGHT_POINTS), np.intp)
    for label, group in enumerate(groups):
        labels[group] = label
    centers = np.array([experiment.getmid(EIGHT_POINTS[group]) for group in groups])
    gaps = np.abs(EIGHT_POINTS - centers[labels])[:, 0]
    return kfree.Clustering(
        labels=labels,
        centers=centers,
        radii=np.array([gaps[group].max() for group in groups]),
        sizes=np.bincount(labels),
        weights=np.bincount(labels).astype(float),
        representatives=np.array([group[gaps[group].argmin()] for group in groups]),
        metric="euclidean",
        radius=RADIUS,
    )


def main(folder: Path) -> None:
    three_stages().savefig(folder / "three-stages.png", dpi=130)
    before_and_after().savefig(folder / "k-means.png", dpi=130)


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "."))
