"""``kfree experiment``: the article's eight points, printed as its C++ program prints them."""

from argparse import Namespace

import numpy as np

from kfree import experiment

POINTS = np.array([[x, 0] for x in (0.4, 1, 2.5, 3.1, 1.5, 1.55, 2, 1.95)])
RADIUS = 0.6


def run(args: Namespace) -> None:
    if args.trace:
        split = experiment.get2(POINTS, RADIUS)
        merged = experiment.pingClass(POINTS, split, RADIUS)
        dissolved = experiment.deepPingClass(POINTS, merged, RADIUS)
        for stage, groups in ("get2", split), ("pingClass", merged), ("deepPingClass", dissolved):
            print(f"after {stage}:", *(group.tolist() for group in groups))
    for group in experiment.getClass(POINTS, RADIUS):
        for point in POINTS[group]:
            print("".join(f"{coordinate:g} " for coordinate in point))
        print("==========")
