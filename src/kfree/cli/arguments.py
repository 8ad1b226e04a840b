"""The commands and their options."""

import argparse
import math
import re
from argparse import ArgumentParser, ArgumentTypeError
from typing import NamedTuple, NoReturn

METRES_IN = {"m": 1.0, "km": 1000.0, "mi": 1609.344, "ft": 0.3048}
SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "space": " "}
DECIMAL_MARKS = {"point": ".", "comma": ","}
EXAMPLE = "example: kfree cluster stops.xlsx --radius 500m -o grouped.xlsx --plot map.png"


class Radius(NamedTuple):
    value: float  # in metres, if there is a unit
    unit: str | None


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message} (see {self.prog} --help)")


class _Version(argparse.Action):
    def __call__(self, parser: ArgumentParser, *ignored: object, **also: object) -> None:
        from importlib.metadata import version  # slower to load than the whole parser

        print("kfree", version("kfree"))
        parser.exit()


def build_parser() -> ArgumentParser:
    parser = _Parser(
        prog="kfree",
        description="Put the rows of a table into as few groups as possible, "
        "each row within a radius of its group's centre.",
        epilog=EXAMPLE,
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)

    def command(name: str, summary: str) -> ArgumentParser:
        return commands.add_parser(name, help=summary, description=f"{summary.capitalize()}.")

    cluster = command("cluster", "group the rows of a table by radius")
    cluster.add_argument(
        "-r",
        "--radius",
        type=_radius,
        required=True,
        help="with a unit (500m, 2km, 1mi, 800ft) for latitude and longitude, else a bare number",
    )
    _add_radius_options(cluster)
    _add_table_options(cluster, "the table with a cluster column", centers=True)

    scan = command("scan", "count the groups over a range of radii, to choose one")
    scan.add_argument(
        "--radii", type=_radii, help="such as 250m,500m,1km (default: chosen from the data)"
    )
    _add_radius_options(scan)
    _add_table_options(scan, "the table of radii", centers=False)

    kmeans = command("kmeans", "split the rows of a table into k groups")
    kmeans.add_argument("-k", type=_count, required=True, help="the number of groups")
    kmeans.add_argument("--seed", type=_count, default=0, help="for the start (default: 0)")
    _add_table_options(kmeans, "the table with a cluster column", centers=True)

    experiment = command("experiment", "group the eight points of the original program")
    experiment.add_argument("--trace", action="store_true", help="show the groups after each stage")
    return parser


def _add_radius_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--metric",
        choices=["euclidean", "haversine", "cosine"],
        help="default: haversine for a radius with a unit, else euclidean",
    )
    add("--capacity", type=float, help="the most rows in a group, or the most weight")
    add(
        "--effort",
        type=_count,
        default=1,
        help="0 is fastest, more finds fewer groups (default: 1)",
    )


def _add_table_options(parser: ArgumentParser, result: str, centers: bool) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help="CSV, TSV, Excel, Parquet or .npy; - for standard input")
    add("--columns", help="the coordinates, by name, position from 1 or pattern: lat,lon 2,3 'e_*'")
    add("--weights", metavar="COLUMN", help="the column of each row's weight")
    add("--workers", type=_count, help="threads (default: one for each core)")

    add = parser.add_argument_group("output (the file's ending sets the format)").add_argument
    add("-o", "--output", default="-", metavar="OUT", help=f"{result} (default: standard output)")
    if centers:
        add("--centers", metavar="OUT", help="a row for each group, as a table or .geojson")
    else:
        parser.set_defaults(centers=None)
    add("--plot", metavar="OUT", help="a picture, such as .png, .svg or .pdf")

    add = parser.add_argument_group("input (each is found from the file by default)").add_argument
    add("--sheet", help="a workbook's sheet, by name or position from 1")
    add("--header", type=_count, metavar="ROW", help="the header's row from 1, or 0 for none")
    add("--separator", type=_separator, help=f"{', '.join(SEPARATORS)} or any one character")
    add("--decimal", type=_decimal_mark, metavar="MARK", help=" or ".join(DECIMAL_MARKS))
    add("--encoding", type=_encoding, help="such as cp1251 or shift_jis")


def _radius(text: str) -> Radius:
    number, unit, *_ = *re.split(r"(km|mi|m|ft)$", text.strip().lower()), None
    try:
        value = float(number) * METRES_IN.get(unit or "", 1.0)
    except ValueError:
        value = math.nan
    if not value >= 0:
        raise ArgumentTypeError(
            f"{text!r} is not a radius: give a number of at least 0, such as 0.5, "
            f"bare or with one of the units {', '.join(METRES_IN)}"
        )
    return Radius(value, unit)


def _radii(text: str) -> list[Radius]:
    radii = list(map(_radius, text.split(",")))
    if len({radius.unit is None for radius in radii}) > 1:
        raise ArgumentTypeError("give a unit with every radius or with none")
    return radii


def _count(text: str) -> int:
    if not text.isdecimal():
        raise ArgumentTypeError(f"{text!r} is not a whole number of at least 0")
    return int(text)


def _separator(text: str) -> str:
    separator = SEPARATORS.get(text, text)
    if len(separator) != 1 or separator in '"\r\n':
        raise ArgumentTypeError(f"give {', '.join(SEPARATORS)} or one character, not {text!r}")
    return separator


def _decimal_mark(text: str) -> str:
    mark = DECIMAL_MARKS.get(text, text)
    if mark not in DECIMAL_MARKS.values():
        raise ArgumentTypeError(f"give {' or '.join(DECIMAL_MARKS)}, not {text!r}")
    return mark


def _encoding(text: str) -> str:
    try:
        "x".encode(text)
    except LookupError:
        raise ArgumentTypeError(f"{text!r} is not a known encoding") from None
    return text
