"""``--plot``: a figure around `kfree.plot`, with no window."""

import warnings
from pathlib import Path
from typing import BinaryIO

from matplotlib.figure import Figure

from kfree import Clustering, Scan, plot
from kfree.cli.points import Points
from kfree.cli.summary import counted

FORMATS = ("png", "svg", "pdf", "jpg", "jpeg", "webp")
INCHES = 8, 6
DOTS_PER_INCH = 150


class Picture:
    def __init__(self, path: str) -> None:
        self._format = Path(path).suffix.lower().removeprefix(".")
        if self._format not in FORMATS:
            raise ValueError(f"{path}: a picture's name must end in one of {', '.join(FORMATS)}")
        self._figure = Figure(figsize=INCHES, dpi=DOTS_PER_INCH, layout="constrained")
        self._axes = self._figure.add_subplot()

    def write_groups(self, points: Points, result: Clustering, file: BinaryIO) -> None:
        axes = plot.groups(points.values, result, ax=self._axes)
        names = points.coordinates.names
        if result.metric == "euclidean" and len(names) <= 2:
            for axis, name in zip((axes.xaxis, axes.yaxis), names, strict=False):
                axis.set_label_text(name, parse_math=False, usetex=False)
        axes.set_title(
            f"{counted(len(points.values), 'row')} in {counted(result.n_clusters, 'group')}"
        )
        self._save(file)

    def write_scan(self, scan: Scan, file: BinaryIO) -> None:
        plot.scan(scan, ax=self._axes)
        self._save(file)

    def _save(self, file: BinaryIO) -> None:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph")  # a column's name in a script the font lacks
            self._figure.savefig(file, format=self._format, bbox_inches="tight")
