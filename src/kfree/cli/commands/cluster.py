"""``kfree cluster``: groups by radius."""

from argparse import Namespace

import kfree
from kfree.cli import summary
from kfree.cli.commands.options import radius_options
from kfree.cli.outputs import Outputs
from kfree.cli.points import Points


def run(args: Namespace) -> None:
    points = Points.read(args, args.metric, has_unit=args.radius.unit is not None)
    outputs = Outputs(args, points)
    with points.naming_lines():
        result = kfree.cluster(points.values, args.radius.value, **radius_options(args, points))
    outputs.write_groups(result)
    summary.print_groups(points, result, args.radius.unit)
