"""Rows in an order of their own, with identical ones folded, and the rule for grouping them."""

import math
from dataclasses import dataclass

import numpy as np

from kfree._checks import Floats, Integers, largest_of
from kfree._core.base.rows import Rows
from kfree._core.base.team import Team
from kfree._core.port.rule import Rule
from kfree._core.prepare import embedding, ordering
from kfree._metrics import Metric

SAFE = 1e100  # squares and sums of magnitudes between this and its inverse stay in range
NO_MASS = 1e-40  # times the lightest weight: it moves no mean, but lets weightless rows have one
COARSE = 2.0**56  # radii from the origin; distinct floats so large never share a group


@dataclass(frozen=True)
class Prepared:
    """The distinct rows of an input, sorted."""

    points: Floats  # the input
    metric: Metric
    rows: Rows  # in Euclidean space, with no masses yet
    firsts: Integers  # for each, one input row that it stands for
    counts: Integers  # and how many
    weights: Floats | None  # their total weight, or None if each weighs 1
    of_input: Integers  # for each input row, the row that stands for it


def prepare(
    points: Floats, weights: Floats | None, metric: Metric, team: Team, *, fold: bool
) -> Prepared:
    n = len(points)
    # Identical rows are ordered by weight, so that their sum does not depend on the input's order.
    order = np.arange(n, dtype=np.intc) if weights is None else ordering.ascending(weights, team)
    is_new = ordering.sort_rows(points, order, team)
    if not fold:
        is_new[:] = True
    firsts, counts, totals, of_input = ordering.fold(order, is_new.view(np.uint8), weights, team)
    if totals is None and len(firsts) < n:
        totals = counts.astype(np.float64)
    rows = metric.embed(points, team, firsts)
    return Prepared(points, metric, rows, firsts, counts, totals, of_input)


def make_rule(prepared: Prepared, radius: float, capacity: float, team: Team) -> Rule:
    """The engine's version of the problem: positive masses, and no extreme magnitude."""
    rows, chord, masses = prepared.rows, prepared.metric.chord(radius), prepared.weights
    if prepared.points.dtype == np.float64 and not prepared.metric.sphere:
        largest = largest_of(prepared.points)
        if largest > SAFE or 0 < min(largest, chord) < 1 / SAFE:
            rows, chord = _rescaled(embedding.gathered(rows, team), chord, largest)

    if capacity < math.inf and (masses is None or (masses == np.floor(masses)).all()):
        capacity = math.floor(capacity)  # so that splitting aims at loads that can be reached
    if masses is not None and not 1 / SAFE < masses.min() <= masses.max() < SAFE:
        masses, capacity = _reweighed(masses, prepared.counts, capacity)
    return Rule(rows.weighed(masses), chord, capacity, prepared.metric.sphere)


def _reweighed(weights: Floats, counts: Integers, capacity: float) -> tuple[Floats, float]:
    """Positive masses, the largest near 1, and the capacity in their unit."""
    exponent = math.frexp(weights.max())[1]
    with np.errstate(over="ignore"):
        masses, capacity = np.ldexp(weights, -exponent), np.ldexp(float(capacity), -exponent)
    lightest = max(masses.min(where=masses > 0, initial=1.0), 1 / SAFE)
    masses = np.where(masses > 0, masses.clip(lightest), counts * lightest * NO_MASS)
    return masses, capacity if weights.any() else math.inf


def _rescaled(points: Floats, radius: float, largest: float) -> tuple[Rows, float]:
    """The same problem with a radius near 1. A power of two scales exactly."""
    exponent = math.frexp(min(radius, largest) or largest)[1]
    with np.errstate(over="ignore"):
        scaled, radius = np.ldexp(points, -exponent), float(np.ldexp(radius, -exponent))
    coarse = np.abs(scaled) > COARSE
    if coarse.any():  # it only matters which of these are equal, so their ranks can stand in
        edge = np.abs(scaled).max(where=~coarse, initial=0.0)
        ranks = np.unique(points[coarse], return_inverse=True)[1]
        step = max(8.0, edge / 2**40)  # more than two radii, and than the rounding at the edge
        scaled[coarse] = edge + (ranks + 1) * step
    return Rows(scaled), radius
