"""The article's own experiment: its output, and every stage and function on its points."""

import itertools
import platform
import subprocess
import sys

import numpy as np
import pytest
from comparison import assert_same, assert_same_stages, plain

import programs
from kfree import experiment

POINTS = np.array([[x, 0] for x in (0.4, 1, 2.5, 3.1, 1.5, 1.55, 2, 1.95)])
RADIUS = 0.6
STAGES = (
    [[5, 4, 1], [0], [7, 6, 2], [3]],
    [[3], [7, 6, 2], [0], [5, 4, 1]],
    [[7, 5, 4, 1], [0], [2, 6, 3]],
)
RECORDED = (programs.FOLDER / "original_output.txt").read_bytes()


def output_of(*command):
    return subprocess.check_output(command, stdin=subprocess.DEVNULL)


def test_the_command_prints_the_recorded_output():
    assert output_of(sys.executable, "-m", "kfree", "experiment") == RECORDED


def test_our_cpp_prints_the_recorded_output(tmp_path):
    program = programs.build(programs.FOLDER / "eight_points.cpp", tmp_path / "eight_points")
    assert output_of(program) == RECORDED


@pytest.mark.skipif(
    platform.libc_ver()[0] != "glibc",
    reason="the original's result depends on the heap; the recorded output stands in for it here",
)
def test_the_command_prints_what_the_standalone_original_prints(listing, tmp_path):
    # Not programs.build, which follows CXX: another library or a sanitizer moves the heap.
    subprocess.run(["g++", "-O2", "-ffp-contract=off", listing, "-o", tmp_path / "a"], check=True)
    assert output_of(tmp_path / "a") == output_of(sys.executable, "-m", "kfree", "experiment")


def test_each_stage(cpp):
    assert assert_same_stages(cpp, POINTS, RADIUS) == STAGES


def test_the_geometry_of_every_subset(cpp):
    for p, q in itertools.product(POINTS, repeat=2):
        assert_same(cpp, "dis", p, q)
    for size in range(1, 9):
        for subset in itertools.combinations(POINTS, size):
            assert_same(cpp, "getmid", np.array(subset))
            assert_same(cpp, "maxdis", np.array(subset))


@pytest.mark.parametrize("groups", STAGES)
def test_every_step_from_each_stage(cpp, groups):
    for a, b in itertools.permutations(groups, 2):
        assert_same(cpp, "isSum", POINTS, a, b, RADIUS)
        for row in b:
            assert_same(cpp, "add", POINTS, a, row, RADIUS)
    for index in range(len(groups)):
        assert_same(cpp, "openClass", POINTS, groups, index, RADIUS)


def test_the_result_hinges_on_one_ulp(cpp):
    wider = assert_same(cpp, "getClass", POINTS, float(np.nextafter(RADIUS, 1)))
    assert wider != STAGES[-1]


def test_a_split_is_one_assignment_and_not_two_means():
    # Row 1 is nearer to the other group's mean, so a second round of 2-means would move it.
    points = np.array([[0, 4], [4, 4], [5, 0], [5, 5]])
    assert sorted(map(sorted, plain(experiment.get2(points, 3)))) == [[0, 1], [2, 3]]


def test_dissolving_is_first_fit_and_can_miss_the_minimum(cpp):
    points = np.array([[1.0, 6], [1, 3], [2, 0], [4, 5]])
    assert len(assert_same(cpp, "getClass", points, 2)) == 3
    assert experiment.isSum(points, [0], [3], 2)
    assert experiment.isSum(points, [1], [2], 2)
