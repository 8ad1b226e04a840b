"""Clustering by radius: as few groups as possible, every point near its group's mean."""

from importlib import import_module
from types import ModuleType

from kfree import experiment
from kfree._checks import RowError
from kfree._cluster import cluster
from kfree._kmeans import KMeansClustering, kmeans
from kfree._metrics import EARTH_RADIUS
from kfree._result import Clustering
from kfree._scan import Scan, scan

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


def __getattr__(name: str) -> ModuleType:
    """The modules that need an extra load on first use, so that NumPy is the only import."""
    if name in ("distributed", "estimator", "plot"):
        return import_module(f"kfree.{name}")
    raise AttributeError(f"module 'kfree' has no attribute {name!r}")
