"""The files that a command was asked for: checked before the work, and written after it."""

import json
import math
from argparse import Namespace
from collections.abc import Callable
from functools import partial
from itertools import combinations
from pathlib import Path
from typing import BinaryIO

import numpy as np

from kfree import Clustering, Scan
from kfree.cli import files
from kfree.cli.points import Points
from kfree.cli.tables.formats import writer_for
from kfree.cli.tables.table import Report

GEOJSON_SUFFIXES = (".geojson", ".json")


class Outputs:
    """Making one raises for anything that can be known to fail before the work is done."""

    def __init__(self, args: Namespace, points: Points) -> None:
        self._args, self._points = args, points
        self._check_paths()
        self._write_table = writer_for(args.output, points.table)
        self._write_centers = None
        if args.centers and Path(args.centers).suffix.lower() not in GEOJSON_SUFFIXES:
            self._write_centers = writer_for(args.centers, points.table)
        elif args.centers and points.coordinates.metric != "haversine":
            raise ValueError(f"{args.centers}: GeoJSON is for haversine; name a table instead")
        if args.plot:
            from kfree.cli.picture import Picture  # matplotlib is an extra

            self._picture = Picture(args.plot)

    def write_groups(self, result: Clustering) -> None:
        args, points = self._args, self._points
        writers: dict[str, Callable[[BinaryIO], None]] = {
            args.output: partial(self._write_table, points.table, points.spread(result.labels))
        }
        if self._write_centers:
            writers[args.centers] = partial(self._write_centers, self._centers(result), None)
        elif args.centers:
            writers[args.centers] = partial(_write_geojson, self._centers(result))
        if args.plot:
            writers[args.plot] = partial(self._picture.write_groups, points, result)
        files.write_all(writers)

    def write_scan(self, scan: Scan) -> None:
        names = [_radius_name(scan.metric), "clusters"]
        table = Report(names, [scan.radii, scan.n_clusters], like=self._points.table)
        writers: dict[str, Callable[[BinaryIO], None]] = {
            self._args.output: partial(self._write_table, table, None)
        }
        if self._args.plot:
            writers[self._args.plot] = partial(self._picture.write_scan, scan)
        files.write_all(writers)

    def _centers(self, result: Clustering) -> Report:
        table, names = self._points.table, self._points.coordinates.names
        figures = result.sizes, result.weights, result.radii
        return Report(
            [table.label_name, *names, "size", "weight", _radius_name(result.metric)],
            [np.arange(result.n_clusters), *result.centers.T, *figures],
            like=table,
        )

    def _check_paths(self) -> None:
        args = self._args
        paths = {"--output": args.output, "--centers": args.centers, "--plot": args.plot}
        paths = {option: path for option, path in paths.items() if path is not None}
        for first, second in combinations(paths, 2):
            if files.is_same_file(paths[first], paths[second]):
                raise ValueError(f"{first} and {second} both write to {paths[first]}")
        for option, path in paths.items():
            files.check_writable(path)
            if path == files.STANDARD_OUTPUT or not files.is_same_file(path, args.file):
                continue
            if self._points.table.kind == "workbook":
                raise ValueError(
                    f"{option} may not replace the input workbook, as its other sheets, formulas "
                    "and formats would be lost; choose another name"
                )
            if option != "--output" or args.command == "scan":
                raise ValueError(f"{option} would replace the input, {path}; choose another name")


def _radius_name(metric: str) -> str:
    return "radius_m" if metric == "haversine" else "radius"


def _write_geojson(centers: Report, file: BinaryIO) -> None:
    """A point for each group. GeoJSON puts the longitude first."""
    names = centers.names[:1] + centers.names[3:]
    features = [
        {
            "type": "Feature",
            "geometry": {
                "type": "Point",
                "coordinates": [math.remainder(longitude, 360), latitude],
            },
            "properties": dict(zip(names, [label, *figures], strict=True)),
        }
        for label, latitude, longitude, *figures in centers.rows()
    ]
    file.write(json.dumps({"type": "FeatureCollection", "features": features}).encode() + b"\n")
