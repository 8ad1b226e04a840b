"""The package as tools see it: lazy names, and stubs that tell the truth."""

import subprocess
import sys

import pytest

import kfree


def python(*arguments):
    """What a fresh interpreter prints."""
    run = subprocess.run([sys.executable, *arguments], capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
    return run.stdout


def test_help_loads_neither_numpy_nor_the_engine():
    script = """
import atexit, sys
from kfree.cli import main
atexit.register(lambda: print("loaded:", *sys.modules))
main(["--help"])
"""
    loaded = set(python("-c", script).partition("loaded:")[2].split())
    assert "kfree.cli" in loaded
    assert loaded.isdisjoint({"numpy", "kfree._core"})


def test_names_are_listed_before_they_load():
    assert set(python("-c", "import kfree; print(*dir(kfree))").split()) >= set(kfree.__all__)


def test_names_load_from_several_threads_at_once():
    script = """
import kfree
from concurrent.futures import ThreadPoolExecutor
with ThreadPoolExecutor(len(kfree.__all__)) as pool:
    print(len(list(pool.map(lambda name: getattr(kfree, name), kfree.__all__))))
"""
    assert int(python("-c", script)) == len(kfree.__all__)


def test_an_unknown_name_is_an_attribute_error():
    with pytest.raises(AttributeError, match="no attribute 'clusters'"):
        _ = kfree.clusters


def test_a_pickle_loads_in_a_process_that_has_not_used_kfree():
    dump = "import kfree, pickle; print(pickle.dumps((kfree.cluster, kfree.kmeans([1, 2], 2))))"
    load = f"import pickle; f, r = pickle.loads({python('-c', dump)}); print(f(r.centers, 0).sizes)"
    assert python("-c", load) == "[1 1]\n"


def test_the_stubs_match_the_compiled_modules():
    # The stubs leave out what only Cython uses. mypy finds a missing name that Python uses.
    assert "Success" in python("-m", "mypy.stubtest", "kfree._core", "--ignore-missing-stub")
