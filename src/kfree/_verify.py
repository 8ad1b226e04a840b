"""Measures the groups afresh from the input, and builds the result only once the promise holds."""

import numpy as np
from numpy.typing import NDArray

from kfree._checks import Floats, Integers
from kfree._core import embedding
from kfree._core.measure import Measure
from kfree._core.team import Team
from kfree._prepare import Prepared
from kfree._result import Clustering


def verified(
    prepared: Prepared, labels: Integers, radius: float, capacity: float, team: Team
) -> Clustering:
    """The result for these labels of the prepared rows. A group that fails is halved."""
    while True:
        weights = np.bincount(labels, prepared.weights).astype(np.float64, copy=False)
        centres, radii, nearest = _measure(prepared, labels, weights, team)
        failed = ~(radii <= radius) | (weights > capacity)
        if not failed.any():
            break
        labels = _halved(labels, failed)

    sizes = np.bincount(labels, prepared.counts).astype(np.intp)
    order = np.argsort(-weights, kind="stable")
    rank = np.empty_like(order)
    rank[order] = np.arange(len(order))
    return Clustering(
        labels=rank[labels][prepared.of_input],
        centers=centres[order],
        radii=radii[order],
        sizes=sizes[order],
        weights=weights[order],
        representatives=prepared.firsts[nearest[order]].astype(np.intp),
        metric=prepared.metric.name,
        radius=radius,
    )


def _measure(
    prepared: Prepared, labels: Integers, weights: Floats, team: Team
) -> tuple[Floats, Floats, Integers]:
    metric, masses = prepared.metric, prepared.weights
    if masses is not None and not weights.all():  # a weightless group has its plain mean
        masses = np.where(weights[labels] > 0, masses, prepared.counts)
    measure = Measure(prepared.rows.weighed(masses), labels, len(weights), team)
    embedded = measure.find_centres(metric.sphere)
    centres = metric.restore(embedded, prepared.points)
    if centres is not embedded:  # the radius counts from the centre as the user gets it
        first = measure.first_members()
        on_row = (embedded == embedding.gathered(prepared.rows.subset(first), team)).all(axis=1)
        centres[on_row] = prepared.points[prepared.firsts[first[on_row]]]
        embedded = embedding.gathered(metric.embed(centres, team), team)
    chords, nearest = measure.find_radii(embedded)
    return centres, metric.from_chords(chords), nearest


def _halved(labels: Integers, failed: NDArray[np.bool_]) -> Integers:
    """Give the later half of each failed group a new label. A single row always passes."""
    rows = np.flatnonzero(failed[labels])
    rows = rows[np.argsort(labels[rows], kind="stable")]
    _, starts, counts = np.unique(labels[rows], return_index=True, return_counts=True)
    later = np.arange(len(rows)) >= np.repeat(starts + counts // 2, counts)
    halved = labels.copy()
    halved[rows[later]] = len(failed) + np.repeat(np.arange(len(starts)), counts)[later]
    return halved
