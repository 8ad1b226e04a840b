"""Living in someone else's process: threads, fork, joblib, Ctrl-C and scarce memory."""

import multiprocessing
import os
import resource
import signal
import sys
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import joblib
import numpy as np
import pytest

import kfree

# Not a measure of speed: it turns a hang into a failure.
PATIENCE = 40

reads_proc = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc/self/statm")
plain_allocator = pytest.mark.skipif(
    "asan" in os.environ.get("LD_PRELOAD", ""), reason="AddressSanitizer holds on to memory"
)


def answers(seed):
    """What calls that use threads make of seeded points."""
    points = np.random.default_rng(seed).random((5000, 2))
    return [
        kfree.cluster(points, 0.05).labels.tolist(),
        kfree.cluster(points, 5000, metric="haversine", capacity=30).labels.tolist(),
        np.concatenate(kfree.experiment.getClass(points, 0.05)).tolist(),
        kfree.kmeans(points, 50).predict(points[::-1]).tolist(),
    ]


@pytest.fixture(scope="module")
def expected():
    return [answers(seed) for seed in range(4)]


def in_a_process(method, function, *arguments):
    """The function's result in a new process, which an alarm ends if it hangs."""
    context = multiprocessing.get_context(method)
    with ProcessPoolExecutor(1, context, signal.alarm, (PATIENCE,)) as pool:
        return pool.submit(function, *arguments).result()


def memory():
    """The bytes of this process's address space, and those that are resident."""
    pages = Path("/proc/self/statm").read_text().split()[:2]
    return [int(count) * resource.getpagesize() for count in pages]


@contextmanager
def capped(headroom):
    """The address space may grow by only so many bytes."""
    before = resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_AS, (memory()[0] + headroom, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_AS, before)


def test_calls_from_several_threads_at_once(expected):
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(answers, [0, 1, 2, 3] * 3)) == expected * 3


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_calls_after_fork(expected):
    assert in_a_process("fork", answers, 0) == expected[0]


@pytest.mark.parametrize("backend", ["loky", "threading"])
def test_calls_under_joblib(expected, backend):
    run = joblib.Parallel(2, backend=backend, timeout=PATIENCE)
    assert run(joblib.delayed(answers)(seed) for seed in range(4)) == expected


def test_a_call_leaves_no_thread_and_no_reference_behind():
    points, weights = np.random.default_rng(0).random((5000, 2)), np.ones(5000)

    def held():
        return sys.getrefcount(points), sys.getrefcount(weights)

    threads, before = set(threading.enumerate()), held()
    kfree.cluster(points, 0.05, weights=weights, workers=2)
    kfree.experiment.getClass(points, 0.05)
    assert held() == before
    assert set(threading.enumerate()) <= threads  # those of earlier tests may end meanwhile


def growth_over_a_thousand_calls():
    rng = np.random.default_rng(0)
    few, many = rng.random((1100, 2)), rng.random((200, 20))

    def some_calls():
        kfree.cluster(few, 0.1)
        kfree.cluster(few, 2e4, metric="haversine", weights=few[:, 0], capacity=20)
        kfree.cluster(many, 0.08, metric="cosine")
        kfree.experiment.getClass(few, 0.1)
        kfree.kmeans(few, 20).predict(few)
        kfree.kmeans(many, 20).predict(many)
        with suppress(ValueError):
            kfree.cluster(few, 0.1, weights=few[:, 0], capacity=0.5)

    resident = []
    for _ in range(240):
        some_calls()
        resident.append(memory()[1])
    return min(resident[-20:]) - max(resident[:40])


@reads_proc
@plain_allocator
def test_a_thousand_calls_leak_no_memory():
    # One leaked index a row, in one of the calls, would be 880,000 bytes.
    assert in_a_process("spawn", growth_over_a_thousand_calls) < 500_000


# Each would run far longer than PATIENCE, so it cannot end by finishing.
ENDLESS = {
    "maxdis": (400_000, 64, kfree.experiment.maxdis),
    "getClass": (400_000, 64, lambda points: kfree.experiment.getClass(points, 1)),
    "many dimensions": (200_000, 64, lambda points: kfree.cluster(points, 2, effort=1000)),
    "one thread": (300_000, 2, lambda points: kfree.cluster(points, 0.01, effort=1000, workers=1)),
    "all threads": (300_000, 2, lambda points: kfree.cluster(points, 0.01, effort=1000)),
}


def answers_after_ctrl_c(name):
    n, d, call = ENDLESS[name]
    points = np.random.default_rng(0).random((n, d), np.float32)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.7, os.kill, (os.getpid(), signal.SIGINT)).start()
    try:
        call(points)
    except KeyboardInterrupt:
        return answers(0)
    return "the call was not interrupted"


@pytest.mark.parametrize("name", ENDLESS)
def test_ctrl_c_stops_a_long_call_and_the_next_call_works(expected, name):
    assert in_a_process("spawn", answers_after_ctrl_c, name) == expected[0]


def outcomes_under_rising_caps(workers):
    """The groups counted, or None for MemoryError, as the cap rises until the call fits."""
    points = np.random.default_rng(0).random((60_000, 2))
    cluster = kfree.cluster  # loads the engine, which under a cap would be an ImportError
    outcomes = [None]
    headroom = 100_000
    while outcomes[-1] is None:
        with capped(headroom):
            try:
                outcomes.append(cluster(points, 0.01, workers=workers).n_clusters)
            except MemoryError:
                outcomes.append(None)
        headroom += headroom // 5
    return outcomes[1:], kfree.cluster(points, 0.01).n_clusters


@reads_proc
@plain_allocator
@pytest.mark.parametrize("workers", [1, 2])
def test_running_out_of_memory_raises_memory_error_and_the_next_call_works(workers):
    outcomes, uncapped = in_a_process("spawn", outcomes_under_rising_caps, workers)
    assert (outcomes[0], outcomes[-1]) == (None, uncapped)
