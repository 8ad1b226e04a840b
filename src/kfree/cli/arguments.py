"""The commands and their options."""

from argparse import ArgumentParser


def build_parser() -> ArgumentParser:
    parser = ArgumentParser(prog="kfree", description="Cluster the rows of a table by radius.")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    experiment = commands.add_parser("experiment", help="run the C++ article's eight points")
    experiment.add_argument("--trace", action="store_true", help="show the groups after each stage")
    return parser
