"""Each metric as a map into Euclidean space and back."""

import math

import numpy as np

from kfree._checks import Floats, Integers, blocks, refuse_rows
from kfree._core.base.rows import NARROW, Rows
from kfree._core.base.team import Team
from kfree._core.prepare import embedding

EARTH_RADIUS = 6_371_008.8  # metres

WHOLE_SPHERE = 2.000001  # a chord that no rounding exceeds
LONGEST = 1e140  # squares are safe in rows with a length between this and its inverse
ROUND_TRIP = 4e-15  # how far a unit vector may move on its way to degrees and back


class Metric:
    """Euclidean distance, and the steps that the other metrics replace."""

    name = "euclidean"
    sphere = False

    def check(self, points: Floats) -> None:
        """Refuse rows that the metric has no distance for."""

    def embed(self, points: Floats, team: Team, index: Integers | None = None) -> Rows:
        """points[index] in Euclidean space."""
        return _laid_out(Rows(points, index=index), team)

    def chord(self, radius: float) -> float:
        """The Euclidean distance that surely keeps the radius."""
        return radius

    def from_chords(self, chords: Floats) -> Floats:
        """Euclidean distances in the radius's unit."""
        return chords

    def to_chords(self, distances: Floats) -> Floats:
        """The inverse of `from_chords`, to rounding."""
        return distances

    def restore(self, centres: Floats, points: Floats) -> Floats:
        """Euclidean centres in the coordinates of these points."""
        return centres


class Haversine(Metric):
    """Great-circle metres between rows of latitude and longitude, in degrees."""

    name = "haversine"
    sphere = True

    def check(self, points: Floats) -> None:
        if points.shape[1] != 2:
            raise ValueError(
                f"haversine needs 2 columns, latitude then longitude, not {points.shape[1]}"
            )
        latitude, longitude = points.T
        swapped = "the latitude {} is beyond ±90: are the columns swapped? Latitude comes first"
        refuse_rows(np.abs(latitude) > 90, latitude, swapped)
        refuse_rows(np.abs(longitude) > 360, longitude, "the longitude {} is beyond ±360 degrees")

    def embed(self, points: Floats, team: Team, index: Integers | None = None) -> Rows:
        return Rows(embedding.unit_vectors(Rows(points, index=index), team))

    def chord(self, radius: float) -> float:
        if radius >= math.pi * EARTH_RADIUS:
            return WHOLE_SPHERE
        return max(0.0, 2 * math.sin(radius / (2 * EARTH_RADIUS)) - ROUND_TRIP)

    def from_chords(self, chords: Floats) -> Floats:
        return np.asarray(2 * EARTH_RADIUS * np.arcsin(np.minimum(chords / 2, 1)))

    def to_chords(self, distances: Floats) -> Floats:
        return np.multiply(2, np.sin(distances / (2 * EARTH_RADIUS)))

    def restore(self, centres: Floats, points: Floats) -> Floats:
        degrees, eastward = np.empty((len(centres), 2)), points[:, 1].max() > 180
        for block in blocks(*centres.shape):
            x, y, z = centres[block].T
            longitude = np.degrees(np.arctan2(y, x))
            degrees[block, 0] = np.degrees(np.arctan2(z, np.hypot(x, y)))
            degrees[block, 1] = longitude % 360 if eastward else longitude
        return degrees


class Cosine(Metric):
    """1 − cos of the angle between rows, which is half the squared chord."""

    name = "cosine"
    sphere = True

    def check(self, points: Floats) -> None:
        first = points[:, 0]
        if not first.all():
            zero = np.asarray(~points.any(axis=1))
            refuse_rows(zero, first, "it is all zeros, so it has no direction")

    def embed(self, points: Floats, team: Team, index: Integers | None = None) -> Rows:
        scales = embedding.inverse_lengths(Rows(points, index=index), team)
        if not np.all((scales > 1 / LONGEST) & (scales < LONGEST)):
            _, exponents = np.frexp(np.abs(points).max(axis=1, keepdims=True))
            return self.embed(np.ldexp(points, -exponents), team, index)
        return _laid_out(Rows(points, index=index, scales=scales), team)

    def chord(self, radius: float) -> float:
        if radius >= 2:
            return WHOLE_SPHERE
        chord = math.nextafter(math.sqrt(2 * radius), math.inf)
        while chord * chord / 2 > radius:
            chord = math.nextafter(chord, 0)
        return chord

    def from_chords(self, chords: Floats) -> Floats:
        return np.asarray(np.minimum(chords * chords / 2, 2))

    def to_chords(self, distances: Floats) -> Floats:
        return np.asarray(np.sqrt(2 * distances))


def _laid_out(rows: Rows, team: Team) -> Rows:
    """Narrow rows are copied into their order; wide ones are read in place."""
    return rows if rows.d > NARROW else Rows(embedding.gathered(rows, team))


METRICS = {metric.name: metric for metric in (Metric(), Haversine(), Cosine())}


def as_metric(name: str) -> Metric:
    if not isinstance(name, str) or name not in METRICS:
        raise ValueError(f"metric must be one of {', '.join(map(repr, METRICS))}, not {name!r}")
    return METRICS[name]
