"""Pictures of results, on matplotlib axes. Needs the extra "plot"."""

import math
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba_array
from matplotlib.ticker import FuncFormatter, LogLocator, MultipleLocator, NullFormatter
from matplotlib.tri import Triangulation
from numpy.typing import ArrayLike, NDArray

from kfree import EARTH_RADIUS, Clustering, Scan
from kfree._checks import Floats, as_points, blocks, largest_of

__all__ = ["groups", "scan"]

COLORS = to_rgba_array(
    [
        f"tab:{name}"
        for name in ("blue", "orange", "green", "red", "purple", "brown", "pink", "olive", "cyan")
    ]
)
MAX_OUTLINED = 50_000  # more groups are a few pixels each, and their circles only hide them
MAX_VECTOR_MARKS = 10_000  # more are rasterised in an SVG or PDF, to keep the file small
PROJECTION_ROWS, PROJECTION_NUMBERS = (
    10_000,
    2**21,
)  # the most to find the directions of spread from
PROJECTION_SUBSPACE, PROJECTION_ROUNDS = 16, 4  # exact up to 16 columns, and close beyond
MIN_DEGREES_SAVED = 45  # a map leaves the usual -180 to 180 only to get this much narrower
MAX_MAGNITUDE = 1e300  # matplotlib's margins overflow near the largest float
MAX_STRETCH = 10  # of latitude against longitude, which near a pole has no bound
SHAKE = 1e-9  # of the picture's width: far above rounding, and far below a pixel


class _Shrinking(NamedTuple):
    """A size that falls as more marks share the picture, chosen by eye."""

    scale: float
    least: float
    most: float

    def among(self, n_marks: int) -> float:
        return min(max(self.scale / math.sqrt(n_marks), self.least), self.most)


DOT_SIZE = _Shrinking(250, 0.8, 6)  # in points
CROSS_SIZE = _Shrinking(60, 1, 7)
CIRCLE_VERTICES = _Shrinking(4000, 25, 181)


class _Flat(NamedTuple):
    """A result's points, centres and circles in the plane of the picture."""

    points: Floats
    centers: Floats
    circles: Floats  # (groups, vertices, 2); none for k-means


def groups(points: ArrayLike, result: Clustering, ax: Axes | None = None) -> Axes:
    """Draw the points of a result by group, its centres and, for `cluster`, its circles.

    Neighbouring groups get different colours. Latitude and longitude are drawn as a map, one
    dimension on a line, and more than two along their first two principal components. Circles
    have the radius that was asked for; in a projection, each just holds its group's points.
    Returns the axes: `ax`, or those of a new figure.
    """
    points = as_points(points)
    shape = (len(result.labels), result.centers.shape[1])
    if len(points) != shape[0] or (len(points) and points.shape != shape):
        raise ValueError(f"the result is of points in the shape {shape}, not {points.shape}")
    ax = ax or _new_axes()
    if len(points):
        flatten = _on_map if result.metric == "haversine" else _on_plane
        _draw(ax, flatten(ax, points, result), result)
    return ax


def scan(scan: Scan, ax: Axes | None = None) -> Axes:
    """Draw the number of groups against the radius. Returns `ax`, or a new figure's axes."""
    ax = ax or _new_axes()
    order = np.argsort(scan.radii)
    radii, counts = scan.radii[order], scan.n_clusters[order]
    ax.plot(radii, counts, marker="o")
    for radius, count in zip(radii, counts, strict=True):
        ax.annotate(f"{count:,}", (radius, count), (4, 5), textcoords="offset points", size="small")
    for axis, set_scale, values in (
        (ax.xaxis, ax.set_xscale, radii),
        (ax.yaxis, ax.set_yscale, counts),
    ):
        if len(values) and values.min() > 0 and values.max() / 10 >= values.min():
            set_scale("log")
            is_short = values.max() / 1000 < values.min()
            axis.set_major_locator(LogLocator(subs=(1, 2, 5) if is_short else (1,)))
            axis.set_major_formatter("{x:,.10g}")
            axis.set_minor_formatter(NullFormatter())
    unit = {"haversine": " (m)", "cosine": " (1 − cos)"}.get(scan.metric, "")
    ax.set(xlabel=f"radius{unit}", ylabel="groups")
    ax.margins(0.08)
    ax.grid(alpha=0.3)
    return ax


def _new_axes() -> Axes:
    from matplotlib import pyplot  # it picks a window system, which given axes do not need

    return pyplot.figure(layout="constrained").add_subplot()


def _draw(ax: Axes, flat: _Flat, result: Clustering) -> None:
    shades = _colour(flat.centers)
    n, k = len(flat.points), result.n_clusters
    dots: dict[str, Any] = {"linestyle": "none", "rasterized": n > MAX_VECTOR_MARKS}
    # One line of markers for each colour draws many times faster than a scatter.
    size = DOT_SIZE.among(n)
    point_shades = shades[result.labels]
    for shade in np.unique(shades):
        x, y = flat.points[point_shades == shade].T
        ax.plot(x, y, marker="o", markersize=size, markeredgewidth=0, color=COLORS[shade], **dots)
    if k > MAX_OUTLINED:
        return
    size = CROSS_SIZE.among(k)
    ax.plot(
        *flat.centers.T, marker="+", markersize=size, markeredgewidth=size / 6, color="k", **dots
    )
    circles = LineCollection(
        list(flat.circles), colors=COLORS[shades], linewidths=size / 7, alpha=0.7
    )
    circles.set_rasterized(k > MAX_VECTOR_MARKS)
    ax.add_collection(circles)
    ax.autoscale_view()


def _colour(centers: Floats) -> NDArray[np.intp]:
    """An index into COLORS for each group, unlike those of its Delaunay neighbours."""
    k = len(centers)
    shades = np.arange(k) % len(COLORS)
    if not len(COLORS) < k <= MAX_OUTLINED:
        return shades
    neighbours = _delaunay_neighbours(centers)
    chosen = [-1] * k
    for group in sorted(range(k), key=lambda group: -len(neighbours[group])):
        # One neighbour of the same colour is worse than any number two steps away.
        clashes = [0] * (len(COLORS) + 1)  # the last counts the groups with no colour yet
        for other in neighbours[group]:
            clashes[chosen[other]] += k
            for beyond in neighbours[other][: len(COLORS)]:
                clashes[chosen[beyond]] += 1
        in_turn = [(group + step) % len(COLORS) for step in range(len(COLORS))]
        chosen[group] = min(in_turn, key=clashes.__getitem__)
    return np.array(chosen)


def _delaunay_neighbours(centers: Floats) -> list[list[int]]:
    k = len(centers)
    spots = (centers - centers.min(axis=0)) / (np.ptp(centers, axis=0).max() or 1)
    # Centres on a line, or on one spot, have no triangulation until they are shaken. The corners
    # keep those on a line from bordering on distant ones.
    spots += np.random.default_rng(0).normal(0, SHAKE, spots.shape)
    corners = [[-1, -1], [-1, 2], [2, -1], [2, 2]]
    edges = Triangulation(*np.vstack([spots, corners]).T).edges
    neighbours: list[list[int]] = [[] for _ in range(k)]
    for a, b in edges[(edges < k).all(axis=1)].tolist():
        neighbours[a].append(b)
        neighbours[b].append(a)
    return neighbours


def _radii_and_turn(result: Clustering) -> tuple[Floats, Floats]:
    """The radius of each circle to draw as a column, and the angles of a circle's vertices."""
    turn = np.linspace(0, 2 * np.pi, int(CIRCLE_VERTICES.among(result.n_clusters)))
    if result.radius is None or result.n_clusters > MAX_OUTLINED:
        return np.empty((0, 1)), turn
    is_finite = math.isfinite(result.radius)
    return np.where(is_finite, result.radius, result.radii)[:, None], turn


def _on_plane(ax: Axes, points: Floats, result: Clustering) -> _Flat:
    centers: Floats = result.centers
    d = points.shape[1]
    radii, turn = _radii_and_turn(result)
    if result.metric == "cosine":
        points, centers, radii = _unit(points), _unit(centers), np.sqrt(2 * np.minimum(radii, 2))
    if max(largest_of(points), largest_of(radii)) > MAX_MAGNITUDE:
        raise ValueError(f"coordinates and radii beyond {MAX_MAGNITUDE} cannot be drawn")
    if d == 1:
        points, centers = (np.pad(rows, ((0, 0), (0, 1))) for rows in (points, centers))
        ax.set_yticks([])
    elif d > 2:
        points, centers = _project(ax, points, centers)
        if len(radii):  # most of the radius lies out of the plane, so its circle would say nothing
            radii = np.zeros_like(radii)
            np.maximum.at(
                radii[:, 0], result.labels, np.hypot(*(points - centers[result.labels]).T)
            )
    if d > 1 or len(radii):
        ax.set_aspect("equal", adjustable="datalim")
    ring = np.stack([np.cos(turn), np.sin(turn)], axis=-1)
    return _Flat(points, centers, centers[: len(radii), None] + radii[..., None] * ring)


def _unit(rows: Floats) -> Floats:
    rows = rows / np.abs(rows).max(axis=1, keepdims=True)  # so that no square overflows
    return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True))


def _project(ax: Axes, points: Floats, centers: Floats) -> tuple[Floats, Floats]:
    """Onto the first two principal components."""
    step = 1 + max(len(points) // PROJECTION_ROWS, points.size // PROJECTION_NUMBERS)
    sample = points[::step].astype(np.float64)
    mean = sample.mean(axis=0)
    sample -= mean
    sample /= largest_of(sample) or 1
    # Subspace iteration: all d eigenvectors would take d³ steps.
    basis = np.random.default_rng(0).normal(size=(len(mean), PROJECTION_SUBSPACE))
    for _ in range(PROJECTION_ROUNDS):
        basis = np.linalg.qr(sample.T @ (sample @ basis))[0]
    reduced = sample @ basis
    variances, turns = np.linalg.eigh(reduced.T @ reduced)
    plane, total = basis @ turns[:, [-1, -2]], np.vdot(sample, sample)
    for number, axis in enumerate((ax.xaxis, ax.yaxis), 1):
        share = abs(variances[-number]) / (total or 1)
        axis.set_label_text(
            f"principal component {number} of {len(mean):,} ({share:.0%} of the variance)"
        )

    def shadow(rows: Floats) -> Floats:
        return np.vstack([(rows[block] - mean) @ plane for block in blocks(*rows.shape)])

    return shadow(points), shadow(centers)


def _on_map(ax: Axes, points: Floats, result: Clustering) -> _Flat:
    """Longitude across and latitude up, with each group kept whole beside its centre."""
    lat, lon = result.centers.T
    lon = _unwrap(lon)
    own = lon[result.labels]
    flat_points = np.column_stack([own + _wrap(points[:, 1] - own), points[:, 0]])

    radii, bearing = _radii_and_turn(result)
    arc = np.minimum(radii / EARTH_RADIUS, np.pi)
    phi = np.radians(lat[: len(arc), None])
    # Each vertex as a unit vector, in a frame turned so that the centre has longitude 0.
    north, east = np.sin(arc) * np.cos(bearing), np.sin(arc) * np.sin(bearing)
    x = np.cos(arc) * np.cos(phi) - north * np.sin(phi)
    z = np.cos(arc) * np.sin(phi) + north * np.cos(phi)
    across = lon[: len(arc), None] + np.degrees(np.arctan2(east, x))
    across[:, 1:][np.abs(np.diff(across)) > 180] = np.nan  # a circle round a pole leaves the map
    circles = np.stack([across, np.degrees(np.arctan2(z, np.hypot(x, east)))], axis=-1)

    middle = math.radians(np.median(lat))
    ax.set_aspect(min(1 / math.cos(middle), MAX_STRETCH))
    ax.set(xlabel="longitude", ylabel="latitude")
    if np.ptp(lon) > 180:  # round steps such as 50 would not land on the date line
        ax.xaxis.set_major_locator(MultipleLocator(60))
    ax.xaxis.set_major_formatter(
        FuncFormatter(lambda value, _: _degrees(math.remainder(value, 360)))
    )
    ax.yaxis.set_major_formatter(FuncFormatter(lambda value, _: _degrees(value)))
    return _Flat(flat_points, np.column_stack([lon, lat]), circles)


def _wrap(lon: Floats) -> Floats:
    """The same longitudes, from -180 to 180."""
    return np.asarray(lon - 360 * np.round(lon / 360))


def _unwrap(lon: Floats) -> Floats:
    """The same longitudes with the map's edge in their widest gap, not in their midst."""
    lon = _wrap(lon)
    ordered = np.sort(lon)
    gaps = np.diff(ordered, append=ordered[0] + 360)
    if gaps.max() < gaps[-1] + MIN_DEGREES_SAVED:
        return lon
    return np.where(lon <= ordered[gaps.argmax()], lon + 360, lon)


def _degrees(value: float) -> str:
    return f"{round(value, 9) + 0:.10g}°".replace("-", "−")
