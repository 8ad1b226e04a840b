"""Measures the groups afresh from the input, and builds the result only once the promise holds."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from kfree._checks import Floats, Integers, blocks
from kfree._core.base.team import Team
from kfree._core.port.measure import Measure, loads
from kfree._core.prepare import embedding, ordering
from kfree._prepare import Prepared
from kfree._result import Clustering


def verified(
    prepared: Prepared, labels: Integers, radius: float, capacity: float, team: Team
) -> Clustering:
    """The result for these labels of the prepared rows. A group that fails is halved."""
    while True:
        labels, weights = _heaviest_first(prepared, labels, team)
        centres, radii, sizes, nearest = _measure(prepared, labels, weights, team)
        failed = ~(radii <= radius) | (weights > capacity)
        if not failed.any():
            break
        labels = _halved(labels, failed)

    return Clustering(
        labels=_looked_up(labels, prepared.of_input, np.intp),
        centers=centres,
        radii=radii,
        sizes=sizes,
        weights=weights,
        representatives=_looked_up(prepared.firsts, nearest, np.intp),
        metric=prepared.metric.name,
        radius=radius,
    )


def _heaviest_first(prepared: Prepared, labels: Integers, team: Team) -> tuple[Integers, Floats]:
    """New labels, and their weights. Ranking before measuring spares a copy of the result."""
    weights = loads(prepared.rows.weighed(prepared.weights), labels, team)
    order = ordering.ascending(-weights, team)
    rank = np.empty_like(order)
    for block in blocks(len(order)):
        rank[order[block]] = np.arange(*block.indices(len(order)))
    return _looked_up(rank, labels, np.intc), _looked_up(weights, order, np.float64)


def _measure(
    prepared: Prepared, labels: Integers, weights: Floats, team: Team
) -> tuple[Floats, Floats, NDArray[np.intp], Integers]:
    metric, masses = prepared.metric, prepared.weights
    if masses is not None and not weights.all():  # a weightless group has its plain mean
        masses = np.where(weights[labels] > 0, masses, prepared.counts)
    measure = Measure(prepared.rows.weighed(masses), labels, len(weights), team)
    embedded = measure.find_centres(metric.sphere)
    centres = metric.restore(embedded, prepared.points)
    if centres is not embedded:  # the radius counts from the centre as the user gets it
        for block in blocks(*embedded.shape):
            first = measure.first_members(block)
            rows = embedding.gathered(prepared.rows.subset(first), team)
            on_row = (embedded[block] == rows).all(axis=1)
            centres[block][on_row] = prepared.points[prepared.firsts[first[on_row]]]
            embedded[block] = embedding.gathered(metric.embed(centres[block], team), team)
    radii, nearest = measure.find_radii(embedded)
    for block in blocks(len(radii)):
        radii[block] = metric.from_chords(radii[block])
    return centres, radii, measure.sizes(prepared.counts), nearest


def _looked_up(table: NDArray[Any], index: Integers, dtype: DTypeLike) -> NDArray[Any]:
    found = np.empty(len(index), dtype)
    for block in blocks(len(index)):
        found[block] = table.take(index[block])
    return found


def _halved(labels: Integers, failed: NDArray[np.bool_]) -> Integers:
    """Give the later half of each failed group a new label. A single row always passes."""
    rows = np.flatnonzero(failed[labels])
    rows = rows[np.argsort(labels[rows], kind="stable")]
    _, starts, counts = np.unique(labels[rows], return_index=True, return_counts=True)
    later = np.arange(len(rows)) >= np.repeat(starts + counts // 2, counts)
    halved = labels.copy()
    halved[rows[later]] = len(failed) + np.repeat(np.arange(len(starts)), counts)[later]
    return halved
