"""How many threads a call gets, and its progress bar."""

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from kfree._checks import as_count
from kfree._core.base.team import Team

# Starting a thread costs about as much as clustering this many numbers.
NUMBERS_PER_THREAD = 2000


@contextmanager
def open_team(workers: int | None, numbers: int, progress: bool = False) -> Iterator[Team]:
    """The threads for one call on an input of so many numbers."""
    size = 1 + numbers // NUMBERS_PER_THREAD
    if workers is not None and workers != -1:  # -1 is scikit-learn's way to ask for every core
        size = min(size, as_count(workers, "workers", 1))
    if size > 1:
        size = min(size, usable_cores())
    if not progress:
        with Team(size) as team:
            yield team
        return

    from tqdm.auto import tqdm

    layout = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}"
    with tqdm(total=1.0, bar_format=layout, leave=False) as bar:

        def show(stage: str, fraction: float) -> None:
            bar.n = min(fraction, 1.0)  # a sum of shares may round above it, and tqdm would warn
            bar.set_description_str(stage)

        with Team(size, show) as team:
            yield team


def usable_cores() -> int:
    """The cores that this process may run on: a container may own few of those it sees."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    with suppress(OSError, ValueError):  # no control group, or a quota of "max"
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
        cores = min(cores or 1, math.ceil(int(quota) / int(period)))
    return cores or 1
