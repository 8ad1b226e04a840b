"""The keyword arguments that the commands pass on to the library."""

import sys
from argparse import Namespace
from typing import Any

from kfree.cli.points import Points


def common_options(args: Namespace, points: Points) -> dict[str, Any]:
    return {"weights": points.weights, "workers": args.workers, "progress": sys.stderr.isatty()}


def radius_options(args: Namespace, points: Points) -> dict[str, Any]:
    own = {"metric": points.coordinates.metric, "capacity": args.capacity, "effort": args.effort}
    return own | common_options(args, points)
