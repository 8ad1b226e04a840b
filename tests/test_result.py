"""The object that `cluster` returns."""

import pickle
import subprocess
import sys

import numpy as np
import pytest

import kfree
from contract import assert_identical


@pytest.fixture
def result():
    return kfree.cluster([[9, 9], [0, 0], [1, 0], [9, 10], [5, 0], [-50, 0]], 3)


def test_the_fields_of_a_worked_example(result):
    assert isinstance(result, kfree.Clustering)
    assert (result.n_clusters, result.metric, result.radius) == (3, "euclidean", 3)
    assert result.labels.tolist() == [1, 0, 0, 1, 0, 2]
    assert result.centers.tolist() == [[2, 0], [9, 9.5], [-50, 0]]
    assert result.radii.tolist() == [3, 0.5, 0]
    assert result.sizes.tolist() == result.weights.tolist() == [3, 2, 1]
    assert result.representatives[[0, 2]].tolist() == [2, 5]


def test_groups_lists_the_rows_of_each_label(result):
    assert [group.tolist() for group in result.groups()] == [[1, 2, 4], [0, 3], [5]]


def test_counts_and_indices_are_integers(result):
    assert type(result.n_clusters) is int
    for array in result.labels, result.sizes, result.representatives, *result.groups():
        assert array.dtype.kind == "i"


def test_repr_is_short_however_large_the_result():
    result = kfree.cluster(np.arange(777), 0.25)
    assert "777" in repr(result)
    assert len(repr(result)) < 200


def test_pickling(result):
    copy = pickle.loads(pickle.dumps(result))
    assert_identical(copy, result)
    assert repr(copy) == repr(result)


def test_the_result_does_not_change_with_the_input():
    points, weights = np.array([[0.0], [5.0]]), np.array([2.0, 1.0])
    result = kfree.cluster(points, 1, weights=weights)
    points[:] = weights[:] = 7
    assert result.centers.tolist() == [[0], [5]]
    assert result.weights.tolist() == [2, 1]
    assert result.representatives.tolist() == [0, 1]


def test_progress_goes_to_stderr_and_changes_nothing(capsys):
    points = np.random.default_rng(0).random((5000, 2))
    silent = kfree.cluster(points, 0.03)
    assert capsys.readouterr() == ("", "")
    assert_identical(kfree.cluster(points, 0.03, progress=True), silent)
    out, err = capsys.readouterr()
    assert (out, "%" in err) == ("", True)


def test_importing_and_clustering_need_nothing_but_numpy():
    script = """
import sys, numpy
before = set(sys.modules)
import kfree
kfree.cluster([0, 1], 1), kfree.experiment.getClass([0, 1], 1)
new = [sys.modules[name] for name in set(sys.modules) - before]
loaded = [module.__name__ for module in new if hasattr(module, "__file__")]
print(*sorted({name.split(".")[0] for name in loaded} - sys.stdlib_module_names - {"numpy"}))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["kfree"]
