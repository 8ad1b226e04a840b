"""Hypothesis's profiles, and the fixtures that several test files share."""

import os
from contextlib import closing

import pytest
from hypothesis import HealthCheck, Phase, settings

import programs

pytest.register_assert_rewrite("contract", "comparison")

UNHURRIED = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", max_examples=30, derandomize=True, **UNHURRIED)
# Most problems grow from a seed, which shrinking cannot make simpler.
LONG = {"max_examples": 1000, "phases": [Phase.generate], "print_blob": True}
settings.register_profile("long", derandomize=False, **LONG, **UNHURRIED)
settings.load_profile("quick")  # --hypothesis-profile=long overrides it


@pytest.fixture(scope="session")
def listing():
    """The path of the original C++ program."""
    if programs.LISTING.is_file():
        return programs.LISTING
    if os.environ.get("KFREE_ORIGINAL"):
        pytest.fail(f"KFREE_ORIGINAL names no file: {programs.LISTING}")
    pytest.skip(programs.HOW_TO_SUPPLY)


@pytest.fixture(scope="session")
def reference(tmp_path_factory):
    """Our own plain C++ statement of the experiment."""
    program = programs.build_reference(tmp_path_factory.mktemp("reference"))
    with closing(programs.Driver(program)) as driver:
        yield driver


@pytest.fixture(scope="session")
def oracle(listing, tmp_path_factory):
    """The unmodified listing, iterating newest first."""
    program = programs.build_oracle(tmp_path_factory.mktemp("oracle"))
    with closing(programs.Driver(program)) as driver:
        yield driver


@pytest.fixture(params=["reference", "oracle"])
def cpp(request):
    """Each of the two C++ programs in turn."""
    return request.getfixturevalue(request.param)
