"""Haversine and cosine: the date line, the poles, opposite points, and every size of radius."""

import numpy as np
import pytest

import shapes
from contract import EARTH_RADIUS, checked_cluster, partition

pytestmark = pytest.mark.parametrize("effort", [0, 1])

HALF_THE_GLOBE = np.pi * EARTH_RADIUS
DEGREE = HALF_THE_GLOBE / 180


def on_globe(points, radius, effort, **terms):
    return checked_cluster(points, radius, metric="haversine", effort=effort, **terms)


def by_angle(points, radius, effort, **terms):
    return checked_cluster(points, radius, metric="cosine", effort=effort, **terms)


@pytest.mark.parametrize("metres", [0.01, 1, 500, 1e5, 5e6, 9.9e6])
@pytest.mark.parametrize("along", [[1, 0], [0, 1]], ids=["meridian", "equator"])
def test_the_radius_is_in_great_circle_metres(effort, metres, along):
    pair = np.outer([-1, 1], along) * metres / DEGREE
    assert on_globe(pair, metres * 1.00001, effort).n_clusters == 1
    assert on_globe(pair, metres * 0.99999, effort).n_clusters == 2


def test_centimetre_groups_are_as_few_as_on_a_plane(effort):
    metres = np.random.default_rng(0).random((2000, 2)) * 0.2
    points = metres / DEGREE * [1, 2] + [60, 100]  # a degree east is half as long at 60° north
    flat = checked_cluster(metres, 0.01, effort=effort)
    assert on_globe(points, 0.01, effort).n_clusters <= 1.1 * flat.n_clusters


@pytest.mark.parametrize(("west", "east", "middle"), [(179.99, -179.99, 180), (359.99, 0.01, 0)])
def test_a_group_spans_the_seam_of_the_longitudes(effort, west, east, middle):
    result = on_globe([[-17, west], [-17, east]], 2000, effort)
    assert result.n_clusters == 1
    assert (result.centers[0, 1] - middle + 180) % 360 == pytest.approx(180)


def test_longitudes_may_run_to_360(effort):
    result = on_globe([[40, -74], [40, 286], [0, 180], [0, -180], [5, 0], [5, 360]], 0.01, effort)
    assert partition(result.labels) == partition(np.array([0, 0, 1, 1, 2, 2]))


@pytest.mark.parametrize("pole", [90, -90])
def test_a_group_surrounds_a_pole(effort, pole):
    longitudes = np.arange(-180, 180, 30)
    ring = np.column_stack([np.full(12, pole * 0.9999), longitudes])
    result = on_globe(ring, 1001, effort)
    assert result.centers[:, 0] == pytest.approx([pole])
    assert on_globe(np.column_stack([np.full(12, pole), longitudes]), 0.01, effort).n_clusters == 1


@pytest.mark.parametrize("radius", [1e6, HALF_THE_GLOBE / 2, 1.5e7, HALF_THE_GLOBE, 1e9, np.inf])
@pytest.mark.parametrize("pair", [[[0, 0], [0, 180]], [[90, 0], [-90, 0]], [[33, 21], [-33, -159]]])
def test_opposite_places_stay_apart(effort, pair, radius):
    assert on_globe(pair, radius, effort).n_clusters == 2


@pytest.mark.parametrize("radius", [0.5, 1, 2, np.inf])
@pytest.mark.parametrize("d", [1, 2, 3, 50])
def test_opposite_directions_stay_apart(effort, d, radius):
    row = np.random.default_rng(d).normal(size=d)
    assert by_angle([row, -3 * row], radius, effort).n_clusters == 2


def test_symmetric_sets_whose_mean_vanishes_take_two_groups(effort):
    octahedron = np.vstack([np.eye(3), -np.eye(3)])
    assert by_angle(octahedron, 2, effort).n_clusters == 2
    assert on_globe([[0, 0], [0, 120], [0, 240]], np.inf, effort).n_clusters == 2


def test_a_heavier_point_gives_opposite_points_a_direction(effort):
    result = on_globe([[0, 0], [0, 180]], HALF_THE_GLOBE, effort, weights=[3, 1])
    assert result.radii == pytest.approx([HALF_THE_GLOBE])


@pytest.mark.parametrize("radius", [2e6, 8e6, HALF_THE_GLOBE / 2, 1.3e7, 1.9e7, HALF_THE_GLOBE])
def test_the_whole_globe(effort, radius):
    x, y, z = shapes.shell(np.random.default_rng(0), 1500, 3).T
    result = on_globe(np.degrees([np.arcsin(z), np.arctan2(y, x)]).T, radius, effort)
    caps_by_area = 2 / (1 - np.cos(radius / EARTH_RADIUS))
    assert result.n_clusters <= 3 * caps_by_area
    assert (result.n_clusters == 1) == (radius == HALF_THE_GLOBE)


def test_the_cosine_radius_is_one_minus_cos(effort):
    pair = [[4, 3], [40, -30]]
    assert by_angle(pair, 0.2001, effort).centers == pytest.approx(np.array([[1, 0]]))
    assert by_angle(pair, 0.1999, effort).n_clusters == 2


@pytest.mark.parametrize("spread", [10, 1000])
def test_the_length_of_a_row_does_not_matter(effort, spread):
    rng = np.random.default_rng(0)
    which = rng.integers(8, size=200)
    rows = rng.normal(size=(8, 20))[which] + rng.normal(0, 0.01, (200, 20))
    result = by_angle(rows * 2.0 ** rng.uniform(-spread, spread, (200, 1)), 0.01, effort)
    assert partition(result.labels) == partition(which)
