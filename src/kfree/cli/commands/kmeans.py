"""``kfree kmeans``: a given number of groups."""

from argparse import Namespace

import kfree
from kfree.cli import summary
from kfree.cli.commands.options import common_options
from kfree.cli.coordinates import is_geographic, listing
from kfree.cli.outputs import Outputs
from kfree.cli.points import Points


def run(args: Namespace) -> None:
    points = Points.read(args, "euclidean", has_unit=False)
    if args.columns is None and is_geographic(points.coordinates.columns):
        raise ValueError(
            f"k-means would take the degrees in {listing(points.coordinates.columns)} for "
            "distances on a plane; name them with --columns if you want that"
        )
    outputs = Outputs(args, points)
    with points.naming_lines():
        result = kfree.kmeans(points.values, args.k, seed=args.seed, **common_options(args, points))
    outputs.write_groups(result)
    summary.print_groups(points, result)
