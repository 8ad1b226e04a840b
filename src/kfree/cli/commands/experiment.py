"""``kfree experiment``: the article's eight points, printed as its C++ program prints them."""

from argparse import Namespace
from collections.abc import Iterator

import numpy as np

from kfree import experiment
from kfree.cli import files

POINTS = np.array([[x, 0] for x in (0.4, 1, 2.5, 3.1, 1.5, 1.55, 2, 1.95)])
RADIUS = 0.6


def run(args: Namespace) -> None:
    text = "".join(f"{line}\n" for line in _lines(args.trace))
    files.write_all({files.STANDARD_OUTPUT: lambda file: file.write(text.encode())})


def _lines(trace: bool) -> Iterator[str]:
    if trace:
        split = experiment.get2(POINTS, RADIUS)
        merged = experiment.pingClass(POINTS, split, RADIUS)
        dissolved = experiment.deepPingClass(POINTS, merged, RADIUS)
        for stage, groups in ("get2", split), ("pingClass", merged), ("deepPingClass", dissolved):
            yield f"after {stage}: " + " ".join(str(group.tolist()) for group in groups)
    for group in experiment.getClass(POINTS, RADIUS):
        for point in POINTS[group]:
            yield "".join(f"{coordinate:g} " for coordinate in point)
        yield "=========="
