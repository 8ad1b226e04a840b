"""Large inputs are searched tile by tile. Here tiles are small, so that inputs can be."""

import os
import signal
import threading

import numpy as np
import pytest
from scipy.spatial import KDTree

import kfree
from contract import assert_identical, checked_cluster, partition
from kfree import _search
from kfree._cluster import as_terms, solve
from kfree._core.base.rows import Rows
from kfree._core.base.team import Team
from kfree._tiling import seams, tiles
from kfree._tiling.plan import Cut, Tile
from layouts import unaligned
from test_process import capped, in_a_process, plain_allocator, reads_proc

N = 60_000


@pytest.fixture(autouse=True)
def searches(monkeypatch):
    """Shrinks the tiles, and collects the number of rows in each search of the engine."""
    sizes, groups = [], _search.Groups

    def counted(rule, *arguments):
        sizes.append(rule.rows.n)
        return groups(rule, *arguments)

    monkeypatch.setattr(_search, "Groups", counted)
    monkeypatch.setattr(tiles, "MANY_ROWS", 1000)
    monkeypatch.setattr(tiles, "TILE_ROWS", 4000)
    monkeypatch.setattr(tiles, "SAMPLE_STEP", 8)
    return sizes


def in_one_piece(points, radius, **terms):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tiles, "MANY_ROWS", np.inf)
        return kfree.cluster(points, radius, **terms)


def uniform(d=2, n=N):
    return np.random.default_rng(d).random((n, d))


WEIGHTS = np.random.default_rng(0).integers(0, 4, N) / 3
CASES = {
    "line": (uniform(1), 2e-4, {}),
    "plane": (uniform(), 0.01, {}),
    "space": (uniform(3), 0.03, {}),
    "float32": (uniform().astype(np.float32), 0.01, {}),
    "grid with ties": (np.floor(uniform() * 200), 2, {}),
    "every point alone": (uniform(), 0, {}),
    "huge numbers": (uniform() * 1e300, 1e298, {}),
    "far outlier": (np.vstack([uniform(), [1e15, 0]]), 0.01, {}),
    "globe": ((uniform() - 0.5) * [180, 360], 2e5, {"metric": "haversine"}),
    "cosine": (uniform(3) - 0.5, 5e-4, {"metric": "cosine"}),
    "weights": (uniform(), 0.01, {"weights": WEIGHTS}),
    "capacity": (uniform(), np.inf, {"capacity": 20}),
    "capacity and radius": (uniform(), 0.01, {"capacity": 20}),
    "capacity and weights": (uniform(), np.inf, {"capacity": 10, "weights": WEIGHTS}),
}


@pytest.mark.parametrize("name", CASES)
def test_tiles_keep_the_promise_and_cost_few_groups(name, searches):
    points, radius, terms = CASES[name]
    tiled = checked_cluster(points, radius, **terms)
    assert max(searches) < 0.6 * N
    allowance = 1.01 if radius == np.inf else 1.02
    assert tiled.n_clusters <= allowance * in_one_piece(points, radius, **terms).n_clusters


@pytest.mark.parametrize("name", ["plane", "grid with ties", "capacity"])
def test_threads_and_order_change_nothing(name):
    points, radius, terms = CASES[name]
    result = kfree.cluster(points, radius, workers=1, **terms)
    assert_identical(kfree.cluster(points, radius, workers=2, progress=True, **terms), result)
    backward = kfree.cluster(points[::-1], radius, **terms)
    assert np.array_equal(backward.labels[::-1], result.labels)


@pytest.fixture
def tiny_tiles(monkeypatch):
    monkeypatch.setattr(tiles, "MANY_ROWS", 100)
    monkeypatch.setattr(tiles, "TILE_ROWS", 100)
    monkeypatch.setattr(tiles, "SAMPLE_STEP", 1)


@pytest.mark.usefixtures("tiny_tiles")
@pytest.mark.parametrize(("d", "radius", "capacity"), [(1, 4e-3, None), (2, 0.025, 3)])
def test_more_effort_never_gives_more_groups(d, radius, capacity, searches):
    # Refinement gains next to nothing on these, so the luck of the seams would show.
    for seed in range(8):
        rng = np.random.default_rng(seed)
        terms = {"capacity": capacity, "weights": rng.random(600) if capacity else None}
        points = rng.random((600, d))
        counts = [checked_cluster(points, radius, effort=e, **terms).n_clusters for e in range(4)]
        assert counts == sorted(counts, reverse=True), seed
    assert max(searches) < 600


@pytest.mark.usefixtures("tiny_tiles")
def test_a_tile_may_lose_all_its_rows_to_its_neighbour(monkeypatch):
    cut = Cut(np.ones(1), 0.5, np.inf)
    space = Tile((), cut, (Tile((cut,)), Tile((cut,))))
    monkeypatch.setattr(tiles, "_plan", lambda *_: space)
    assert checked_cluster(np.linspace(0, 0.6, 200), 1, effort=2).n_clusters == 1


@pytest.mark.parametrize(
    ("d", "radius", "terms"), [(2, 0.4, {}), (2, np.inf, {"capacity": 2000}), (20, 0.5, {})]
)
def test_no_cut_goes_through_huge_groups_or_many_dimensions(d, radius, terms, searches):
    kfree.cluster(uniform(d, 12_000), radius, **terms)
    assert searches == [12_000]


def test_effort_0_costs_few_groups_though_it_mends_no_seam(searches):
    tiled = checked_cluster(uniform(), 0.005, effort=0)
    assert sum(searches) == N > 10 * max(searches)
    assert tiled.n_clusters <= 1.02 * in_one_piece(uniform(), 0.005, effort=0).n_clusters


def test_cuts_go_around_a_hot_spot(searches):
    points = uniform()
    points[: N // 2] = 0.5 + points[: N // 2] / 1000
    result = checked_cluster(points, 0.002)
    assert N // 2 <= result.sizes[0] <= max(searches) < 0.7 * N


@pytest.mark.parametrize("effort", [1, 2])
def test_separate_blobs_come_back_whole(effort, searches):
    # Rows of blobs are sheared, so that every straight cut goes through some.
    rng = np.random.default_rng(0)
    i, j = np.divmod(np.arange(3600), 60)
    places = 4.1 * np.column_stack([i, j + 0.37 * i % 1]) @ [[0.8, 0.6], [-0.6, 0.8]]
    blobs = rng.normal(size=(len(places), 12, 2))
    blobs -= blobs.mean(axis=1, keepdims=True)
    blobs *= 0.999 / np.linalg.norm(blobs, axis=2).max(axis=1)[:, None, None]
    result = checked_cluster((places[:, None] + blobs).reshape(-1, 2), 1, effort=effort)
    assert len(searches) > 10
    assert partition(result.labels) == partition(np.arange(len(places)).repeat(12))


def movable_rows(points, result):
    """How many rows could go to their nearest centre, with both groups still valid."""
    nearest, groups = KDTree(result.centers).query(points)[1], result.groups()

    def fits(rows):
        offsets = points[rows] - points[rows].mean(axis=0)
        return np.linalg.norm(offsets, axis=1).max() < result.radius

    return sum(
        fits(np.append(groups[nearest[row]], row))
        and fits(np.setdiff1d(groups[result.labels[row]], row))
        for row in np.flatnonzero(nearest != result.labels)
    )


@pytest.mark.parametrize("name", ["plane", "space"])
def test_seams_are_as_tidy_as_the_rest(name):
    points, radius, _ = CASES[name]
    assert movable_rows(points, kfree.cluster(points, radius)) <= N / 5000


def test_a_failure_in_one_tile_reaches_the_caller(monkeypatch):
    def failing(*_):
        raise MemoryError("in a seam")

    monkeypatch.setattr(seams, "search", failing)
    with pytest.raises(MemoryError, match="in a seam"):
        kfree.cluster(uniform(), 0.01, workers=2)


def test_the_progress_bar_runs_once_for_each_sweep_of_the_tiles():
    shown = []
    with Team(2, lambda stage, fraction: shown.append((stage, fraction))) as team:
        solve(uniform(), None, as_terms(0.01, "euclidean", None, 2), team)
    assert {stage for stage, _ in shown} == {"sort", "search", "search, effort 2", "verify"}
    fractions = [fraction for stage, fraction in shown if stage == "search, effort 2"]
    assert fractions == sorted(fractions)
    assert 0 < fractions[-1] <= 1 + 1e-9


def test_memory_mapped_input(tmp_path):
    points = uniform()
    np.save(tmp_path / "points.npy", points)
    mapped = np.load(tmp_path / "points.npy", mmap_mode="r")
    assert_identical(kfree.cluster(mapped, 0.01), kfree.cluster(points, 0.01))


@pytest.mark.parametrize("shape", [(2**31, 2), (1, 2**20 + 1)])
def test_input_past_the_limits_is_refused_before_it_is_read(shape):
    with pytest.raises(ValueError, match="at most 2,147,483,647 rows and 1,048,576 columns"):
        kfree.cluster(np.broadcast_to(np.nan, shape), 1)


# What follows runs in a new process, where tiles have their real size.


def threads_left_by_ctrl_c():
    signal.signal(signal.SIGINT, signal.default_int_handler)
    timer = threading.Timer(0.7, os.kill, (os.getpid(), signal.SIGINT))
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        kfree.cluster(uniform(n=600_000), 0.005, effort=1000, workers=2)
    timer.join()
    return threading.active_count()


def test_ctrl_c_stops_every_tile():
    assert in_a_process("spawn", threads_left_by_ctrl_c) == 1


def outcomes_under_caps(bytes_per_point):
    """For points that are all alone, the groups counted or None, under each cap."""
    points, outcomes = uniform(n=1_000_000), []
    for allowed in bytes_per_point:
        with capped(allowed * len(points)):
            try:
                outcomes.append(kfree.cluster(points, 0, effort=0, workers=1).n_clusters)
            except MemoryError:
                outcomes.append(None)
    return outcomes


@reads_proc
@plain_allocator
def test_a_hundred_bytes_a_point_beyond_the_result_are_enough_and_too_few_raise():
    outcomes = in_a_process("spawn", outcomes_under_caps, [10, 40, 50, 60, 56 + 100])
    assert outcomes == [None, None, None, None, 1_000_000]


def test_cuts_and_rows_may_be_unaligned_as_they_come_from_dask():
    """Most processors would read them anyway, so it takes `make sanitize` to see a fault."""
    space = Tile((), Cut(unaligned(np.array([0.0, 1.0])), 0.5, 1.0), (Tile(()), Tile(())))
    points = unaligned(np.array([[9.0, 0.0], [0.0, 1.0]]))
    assert space.locate(Rows(points)).tolist() == [0, 1]
