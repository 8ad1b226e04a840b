"""Clustering by radius: as few groups as possible, every point near its group's mean."""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = [
    "EARTH_RADIUS",
    "Clustering",
    "KMeansClustering",
    "RowError",
    "Scan",
    "cluster",
    "experiment",
    "kmeans",
    "scan",
]

if TYPE_CHECKING:
    from kfree import distributed as distributed
    from kfree import estimator as estimator
    from kfree import experiment
    from kfree import plot as plot
    from kfree._checks import RowError
    from kfree._cluster import cluster
    from kfree._kmeans import KMeansClustering, kmeans
    from kfree._metrics import EARTH_RADIUS
    from kfree._result import Clustering
    from kfree._scan import Scan, scan
else:
    # Each name loads on first use: `kfree --help` waits for no engine, and a plain install can do
    # without the extras.
    _SUBMODULES = {"distributed", "estimator", "experiment", "plot"}
    _MODULE_OF = {
        "EARTH_RADIUS": "_metrics",
        "Clustering": "_result",
        "KMeansClustering": "_kmeans",
        "RowError": "_checks",
        "Scan": "_scan",
        "cluster": "_cluster",
        "kmeans": "_kmeans",
        "scan": "_scan",
    }

    def __getattr__(name: str) -> object:
        if name in _SUBMODULES:
            return import_module(f"kfree.{name}")
        if name not in _MODULE_OF:
            raise AttributeError(f"module 'kfree' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"kfree.{_MODULE_OF[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        """Without the modules that need an extra, since `help` loads all that is listed."""
        return sorted({*globals(), *__all__})
