"""``kfree scan``: the number of groups at each of several radii."""

from argparse import Namespace

import kfree
from kfree.cli import summary
from kfree.cli.commands.options import radius_options
from kfree.cli.outputs import Outputs
from kfree.cli.points import Points


def run(args: Namespace) -> None:
    radii = [radius.value for radius in args.radii] if args.radii else None
    has_unit = args.radii[0].unit is not None if args.radii else None
    points = Points.read(args, args.metric, has_unit)
    outputs = Outputs(args, points)
    with points.naming_lines():
        scan = kfree.scan(points.values, radii, **radius_options(args, points))
    outputs.write_scan(scan)
    summary.print_input(points)
