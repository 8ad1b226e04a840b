"""`kfree.plot`, judged by what it puts on the axes."""

import io
import runpy
from pathlib import Path

import matplotlib
import numpy as np
import pytest
from matplotlib.figure import Figure

import kfree

UNIFORM = np.random.default_rng(0).random((3000, 2))

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


class Drawn:
    def __init__(self, points, result):
        figure = Figure(dpi=30)
        self.ax = kfree.plot.groups(points, result, figure.add_subplot())
        figure.savefig(io.BytesIO())
        *self.dots, centers = self.ax.lines
        self.points = np.vstack([line.get_xydata() for line in self.dots])
        self.centers = centers.get_xydata()
        self.circles = [path.vertices for path in self.ax.collections[0].get_paths()]

    def shade_of(self, points):
        shades = {tuple(xy): i for i, line in enumerate(self.dots) for xy in line.get_xydata()}
        return np.array([shades[tuple(xy)] for xy in points])


def draw(points, radius, **options):
    result = kfree.cluster(points, radius, **options)
    return Drawn(points, result), result


def haversine(a, b):
    (lat_a, lon_a), (lat_b, lon_b) = np.radians(a).T, np.radians(b).T
    across = np.cos(lat_a) * np.cos(lat_b) * np.sin((lon_a - lon_b) / 2) ** 2
    return 2 * kfree.EARTH_RADIUS * np.arcsin(np.sqrt(np.sin((lat_a - lat_b) / 2) ** 2 + across))


@pytest.mark.parametrize("points", [UNIFORM, UNIFORM * [8, 0]], ids=["square", "line"])
def test_a_group_has_one_colour_and_its_nearest_neighbour_another(points):
    drawn, result = draw(points, 0.04)
    shades = drawn.shade_of(points)
    of_group = shades[result.representatives]
    gaps = np.linalg.norm(result.centers[:, None] - result.centers, axis=2)
    assert len(drawn.points) == len(points)
    assert (shades == of_group[result.labels]).all()
    assert (of_group != of_group[gaps.argsort(axis=1)[:, 1]]).all()


def test_circles_have_the_radius_and_are_round():
    drawn, result = draw(UNIFORM, 0.2)
    assert (drawn.centers == result.centers).all()
    assert np.allclose(np.linalg.norm(drawn.circles - result.centers[:, None], axis=2), 0.2)
    assert drawn.ax.get_aspect() == 1


def test_kmeans_has_centres_but_no_circles():
    drawn = Drawn(UNIFORM, kfree.kmeans(UNIFORM, 4))
    assert (len(drawn.dots), len(drawn.centers), drawn.circles) == (4, 4, [])


@pytest.mark.parametrize("corner", [(48, 2), (-20, 178), (86, -100), (-90, 0)])
def test_circles_on_the_globe_are_true(corner):
    drawn, result = draw(UNIFORM[:200] * 4 + corner, 150e3, metric="haversine")
    for circle, center in zip(drawn.circles, result.centers, strict=True):
        vertices = circle[np.isfinite(circle[:, 0]), ::-1]
        assert np.allclose(haversine(vertices, center), 150e3)
        assert np.nanmax(np.abs(np.diff(circle[:, 0]))) <= 180


def test_the_date_line_does_not_cut_the_map():
    points = UNIFORM[:200] * 4 + (-20, 178)
    points[points[:, 1] > 180, 1] -= 360
    drawn, _ = draw(points, 100e3, metric="haversine")
    assert np.ptp(drawn.ax.get_xlim()) < 8
    assert drawn.ax.xaxis.get_major_formatter()(181) == "−179°"


def test_one_dimension_lies_on_a_line():
    drawn, _ = draw([0.4, 1, 2.5, 3.1], 0.6)
    assert sorted(drawn.points.tolist()) == [[0.4, 0], [1, 0], [2.5, 0], [3.1, 0]]


@pytest.mark.parametrize("d", [5, 60])
def test_more_dimensions_are_projected_on_their_widest_plane(d):
    plane = np.linalg.qr(np.random.default_rng(1).normal(size=(d, 2)))[0].T
    drawn, result = draw(UNIFORM @ plane + 7, 0.2)
    assert f"principal component 1 of {d}" in drawn.ax.get_xlabel()
    assert np.allclose(
        np.linalg.norm(drawn.centers - drawn.centers[0], axis=1),
        np.linalg.norm(result.centers - result.centers[0], axis=1),
    )
    assert np.allclose(np.linalg.norm(drawn.circles[0] - drawn.centers[0], axis=1), result.radii[0])


def test_the_projection_finds_the_principal_components_among_many():
    points = np.random.default_rng(0).normal(size=(400, 200)) * 0.95 ** np.arange(200)
    drawn, _ = draw(points, 5, effort=0)
    widest = np.linalg.eigvalsh(np.cov(points.T))[:-3:-1]
    assert np.allclose(drawn.points.var(axis=0, ddof=1), widest, rtol=1e-3)


def test_cosine_is_drawn_on_the_unit_circle():
    drawn, _ = draw(UNIFORM * 50, 0.02, metric="cosine")
    assert np.allclose(np.linalg.norm(drawn.points, axis=1), 1)
    assert np.allclose(np.linalg.norm(drawn.circles[0] - drawn.centers[0], axis=1), 0.2)


@pytest.mark.parametrize("radius", [0, 1, np.inf])
@pytest.mark.parametrize(("d", "metric"), [(1, "euclidean"), (2, "haversine"), (3, "cosine")])
def test_identical_points(radius, d, metric):
    drawn, _ = draw(np.ones((3, d)), radius, metric=metric)
    assert len(drawn.points) == 3
    assert np.isfinite(drawn.circles).all()


def test_no_points_and_points_that_cannot_be_drawn():
    ax = Figure().add_subplot()
    assert not kfree.plot.groups([], kfree.cluster([], 1), ax).lines
    with pytest.raises(ValueError, match=r"shape \(3000, 2\), not \(5, 2\)"):
        kfree.plot.groups(UNIFORM[:5], kfree.cluster(UNIFORM, 1), ax)
    with pytest.raises(ValueError, match="cannot be drawn"):
        draw([-1e308, 1e308], 1)


@pytest.mark.parametrize(("radii", "scale"), [([1, 0.05, 0.2], "log"), ([0, 0.2], "linear")])
def test_scan_on_a_new_figure(radii, scale):
    matplotlib.use("agg")
    scan = kfree.scan(UNIFORM, radii, effort=0)
    ax = kfree.plot.scan(scan)
    expected = sorted(zip(scan.radii, scan.n_clusters, strict=True))
    assert list(map(tuple, ax.lines[0].get_xydata())) == expected
    assert ax.get_xscale() == scale


def test_the_example_draws_both_articles(tmp_path):
    example = runpy.run_path(str(Path(__file__).parents[1] / "examples" / "pictures.py"))
    assert [len(ax.lines[-1].get_xdata()) for ax in example["three_stages"]().axes] == [4, 4, 3]
    example["main"](tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["k-means.png", "three-stages.png"]
