"""`kfree.distributed.cluster`: on Dask's own threads, and on worker processes."""

import os
import signal
from contextlib import contextmanager

import dask
import dask.array as da
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster, WorkerPlugin

import kfree
from contract import assert_identical, assert_promise, partition
from kfree._cluster import solve
from kfree._tiling.plan import Planner
from test_process import plain_allocator

N = 20_000
PLANE = np.random.default_rng(0).random((N, 2))
WEIGHTS = np.random.default_rng(1).integers(0, 4, N) / 3


def checked(points, radius, *, parts=5, chunk=3000, **terms):
    """The result with its labels at hand, once it has been held to the promise."""
    chunked = da.from_array(points, chunks=chunk)
    result = kfree.distributed.cluster(chunked, radius, parts=parts, **terms)
    assert isinstance(result.labels, da.Array)
    assert result.labels.chunks[0] == chunked.chunks[0]
    result = result.compute()
    assert_promise(result, points, radius, **terms)
    return result


CASES = {
    "line": (PLANE[:, 0], 1e-3, {}),
    "plane": (PLANE, 0.02, {}),
    "space": (np.random.default_rng(0).random((N, 3), np.float32), 0.08, {}),
    "whole numbers": ((PLANE * 100).astype(np.uint8), 2, {}),
    "every point alone": (PLANE, 0, {}),
    "huge numbers": (PLANE * 1e300, 2e298, {}),
    "globe": ((PLANE - 0.5) * [180, 360], 4e5, {"metric": "haversine"}),
    "weights": (PLANE, 0.02, {"weights": WEIGHTS}),
    "capacity": (PLANE, np.inf, {"capacity": 30}),
}


@pytest.mark.parametrize("name", CASES)
def test_sixteen_parts_keep_the_promise_and_cost_few_groups(name):
    points, radius, terms = CASES[name]
    alone = kfree.cluster(points, radius, **terms)
    assert checked(points, radius, parts=16, **terms).n_clusters <= 1.02 * alone.n_clusters


def test_a_capacity_holds_for_weights():
    assert checked(PLANE, 0.03, capacity=10, weights=WEIGHTS).weights.max() > 9


def test_clumps_in_many_dimensions_come_back():
    rng = np.random.default_rng(0)
    topic = rng.integers(60, size=3000)
    points = rng.normal(size=(60, 50))[topic] + 0.1 * rng.normal(size=(3000, 50))
    assert partition(checked(points, 0.05, metric="cosine", chunk=700).labels) == partition(topic)


def test_parts_with_few_groups_in_many_dimensions_cost_few_groups():
    points = np.random.default_rng(0).random((4000, 12))
    alone = kfree.cluster(points, 0.9)
    assert checked(points, 0.9, parts=8).n_clusters <= 1.03 * alone.n_clusters


@pytest.mark.parametrize("variant", range(1, 5))
def test_every_repeated_sweep_finds_cuts_though_most_rows_lie_at_the_mean(variant):
    sample = np.vstack([[-1, -1], np.zeros((8, 2)), [1, 1]])
    planner = Planner(0.1, lambda choices: (np.arange(len(choices.below)), 1), variant)
    assert planner.plan(sample, 2).cut is not None


def test_one_part_gives_the_result_of_one_machine():
    assert_identical(checked(PLANE, 0.02, parts=1), kfree.cluster(PLANE, 0.02))


def test_chunks_and_order_change_nothing():
    result = checked(PLANE, 0.02)
    assert_identical(checked(PLANE, 0.02, chunk=N), result)
    assert np.array_equal(checked(PLANE[::-1], 0.02).labels[::-1], result.labels)


@pytest.mark.parametrize("radius", [0.02, 0.3, np.inf])
def test_no_task_gets_most_of_the_rows(monkeypatch, radius):
    sizes = []

    def counted(points, *arguments):
        sizes.append(len(points))
        return solve(points, *arguments)

    monkeypatch.setattr("kfree._dask.parts.solve", counted)
    checked(PLANE, radius, parts=16)
    assert max(sizes) < N / 3


@pytest.mark.parametrize("points", [PLANE[:1], PLANE[:3], np.ones((500, 2))])
def test_fewer_distinct_rows_than_parts(points):
    assert checked(points, 0, chunk=100).n_clusters == len(np.unique(points, axis=0))


def test_no_rows():
    result = kfree.distributed.cluster(da.empty((0, 3)), 1)
    assert (result.labels.compute().shape, result.centers.shape) == ((0,), (0, 3))


def test_unknown_and_empty_chunks_with_weights_chunked_otherwise():
    points = da.from_array(PLANE[np.argsort(PLANE[:, 0])], chunks=(2000, 1))
    kept = points[abs(points[:, 0] - 0.5) > 0.2]
    rows = kept.compute()
    weights = da.from_array(WEIGHTS[: len(rows)], chunks=777)
    result = kfree.distributed.cluster(kept, 0.02, weights=weights, parts=3)
    assert_promise(result.compute(), rows, 0.02, weights=weights.compute())
    assert np.isnan(kept.shape[0]), "the caller's array is left as it was"


FEW = PLANE[:300]


@pytest.mark.parametrize("convert", [pd.DataFrame, np.ndarray.tolist, lambda a: a.astype(object)])
def test_input_that_dask_cannot_cut_up(convert):
    weights = pd.Series(WEIGHTS[:300], dtype="Float64")
    result = kfree.distributed.cluster(convert(FEW), 0.1, weights=weights)
    assert_identical(result.compute(), kfree.cluster(FEW, 0.1, weights=weights))


def declared_as(shape, dtype, *chunks):
    return da.concatenate([da.from_delayed(dask.delayed(rows), shape, dtype) for rows in chunks])


def test_chunks_of_another_type_than_declared_keep_their_values():
    chunks = FEW[:150].astype(np.float32), FEW[150:]
    result = kfree.distributed.cluster(declared_as((150, 2), np.float32, *chunks), 0.01, parts=2)
    assert_promise(result.compute(), np.vstack(chunks), 0.01)


def test_the_result_predicts_lists_and_shows_progress(capsys):
    result = kfree.distributed.cluster(da.from_array(PLANE), 0.02, parts=2, progress=True)
    assert "search" in capsys.readouterr().err
    assert np.array_equal(result.predict(result.centers), np.arange(result.n_clusters))
    assert [len(rows) for rows in result.groups()] == result.sizes.tolist()
    assert "20,000 rows" in repr(result)


@pytest.mark.parametrize(
    ("point", "weight", "terms", "problem"),
    [
        (np.nan, 1, {}, "not a finite number"),
        (95, 1, {"metric": "haversine"}, "latitude 95"),
        (0, 1, {"metric": "cosine"}, "all zeros"),
        (1, -1, {}, "weight is -1"),
        (1, 9, {"capacity": 8}, "above the capacity"),
    ],
)
def test_the_first_bad_row_is_named_by_its_number_in_the_whole(point, weight, terms, problem):
    points, weights = PLANE.copy(), np.ones(N)
    points[[12_345, 19_000]], weights[[12_345, 19_000]] = point, weight
    with pytest.raises(kfree.RowError, match=f"row 12345: .*{problem}"):
        kfree.distributed.cluster(da.from_array(points, chunks=1000), 1, weights=weights, **terms)


@pytest.mark.parametrize(
    ("points", "options", "problem"),
    [
        (da.ones((4, 2, 2)), {}, "shape"),
        (da.ones((4, 2), dtype=complex), {}, "real numbers"),
        (da.ones((4, 2**20 + 1)), {}, "at most"),
        (da.ones((2**32, 2)), {"parts": 1}, "more parts"),
        ([[1, 2], [3]], {}, "row 1"),
        (declared_as((150, 2), float, FEW[:100], FEW[100:]), {}, "the Dask array says 150"),
        (da.ones((4, 2)), {"parts": 0}, "parts"),
        (da.ones((4, 2)), {"workers": 0}, "workers"),
        (da.ones((4, 2)), {"weights": [1, 2]}, "one for each row"),
        (da.ones((4, 2), chunks=1), {"weights": [1e308] * 4}, "finite sum"),
    ],
)
def test_bad_arguments(points, options, problem):
    with pytest.raises(ValueError, match=problem):
        kfree.distributed.cluster(points, 1, **options)


@contextmanager
def local_cluster(n_workers=2, **options):
    """On loopback; by default, of worker processes."""
    settings = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    quiet_scheduler = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(
            n_workers=n_workers, scheduler_kwargs=quiet_scheduler, **settings, **options
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


class KillAtFirstSeam(WorkerPlugin):
    """Kills the first worker that starts on a seam, when it holds results that others need."""

    def __init__(self, marker):
        self.marker = marker

    def transition(self, key, start, finish, **_):
        if finish == "executing" and "mend_seam" in str(key) and not self.marker.exists():
            self.marker.touch()
            os.kill(os.getpid(), signal.SIGKILL)


def test_a_killed_worker_changes_nothing(tmp_path, capsys):
    expected = checked(PLANE, 0.005, parts=8)
    with local_cluster() as client:
        client.register_plugin(KillAtFirstSeam(tmp_path / "killed"))
        points = da.from_array(PLANE, chunks=3000)
        result = kfree.distributed.cluster(points, 0.005, parts=8, progress=True)
        assert_identical(result.compute(), expected)
    assert "Completed" in capsys.readouterr().out
    assert (tmp_path / "killed").exists()


@pytest.fixture
def client():
    """Of one worker in this process, which is quick to start."""
    with local_cluster(n_workers=1, processes=False, protocol="tcp") as client:
        yield client


def test_another_scheduler_may_be_chosen_beside_a_client(client):
    with dask.config.set(scheduler="synchronous"):
        checked(FEW, 0.01, parts=2, chunk=100)


def test_ctrl_c_cancels_what_a_cluster_has_yet_to_do(client, monkeypatch):
    started = []

    def interrupted(futures):
        started.extend(futures)
        raise KeyboardInterrupt

    monkeypatch.setattr("kfree._dask.graph.as_completed", interrupted)
    with pytest.raises(KeyboardInterrupt):
        kfree.distributed.cluster(FEW, 0.01, parts=2)
    assert {future.status for future in started} == {"cancelled"}


MEMORY_LIMIT = 640 * 10**6
# Dask's libraries alone take a third of that, so its buffers are cut to scale and it spills early.
SMALL_WORKERS = {
    "distributed.p2p.comm.buffer": "20 MiB",
    "distributed.p2p.storage.buffer": "20 MiB",
    "distributed.worker.memory.target": 0.15,
}
COLUMNS, CHUNK, CHUNKS, BLOBS = 64, 20_000, 64, 200


def blob_rows(chunk):
    """Row i lies within 0.1 of blob i % BLOBS, and the blobs are far apart."""
    places = np.random.default_rng(0).normal(size=(BLOBS, COLUMNS))
    noise = np.random.default_rng(chunk).random((CHUNK, COLUMNS)) / 100
    return places[np.arange(CHUNK) % BLOBS] + noise


@plain_allocator
def test_data_larger_than_a_workers_memory(tmp_path):
    chunks = (dask.delayed(blob_rows)(chunk) for chunk in range(CHUNKS))
    points = da.concatenate([da.from_delayed(rows, (CHUNK, COLUMNS), float) for rows in chunks])
    assert points.nbytes > MEMORY_LIMIT
    with (
        dask.config.set(SMALL_WORKERS),
        local_cluster(memory_limit=MEMORY_LIMIT, local_directory=str(tmp_path)) as client,
    ):
        processes = client.run(os.getpid)
        result = kfree.distributed.cluster(points, 0.1, parts=64)
        labels = result.labels.compute().reshape(-1, BLOBS)
        assert client.run(os.getpid) == processes, "no worker was restarted for its memory"
    assert result.n_clusters == BLOBS
    assert (labels == labels[0]).all()
    assert result.radii.max() <= 0.1
