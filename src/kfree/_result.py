"""What `cluster` and `kmeans` return."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike, NDArray


@dataclass(frozen=True, eq=False, repr=False)
class Clustering:
    """n rows in k groups."""

    labels: NDArray[np.intp]  # (n,) each row's group; group 0 is the heaviest
    centers: NDArray[np.float64]  # (k, d) in the input's coordinates
    radii: NDArray[np.float64]  # (k,) the distance to each group's farthest member
    sizes: NDArray[np.intp]  # (k,) rows in each group
    weights: NDArray[np.float64]  # (k,) their total weight
    representatives: NDArray[np.intp]  # (k,) the member nearest to each centre
    metric: str
    radius: float | None  # as asked for; k-means has none

    @property
    def n_clusters(self) -> int:
        return len(self.sizes)

    def groups(self) -> list[NDArray[np.intp]]:
        """The rows of each group, in ascending order."""
        rows = np.argsort(self.labels, kind="stable")
        return [rows[start:end] for start, end in pairwise([0, *np.cumsum(self.sizes).tolist()])]

    def predict(self, points: ArrayLike, *, workers: int | None = None) -> NDArray[np.intp]:
        """The nearest centre to each point, or -1 if that is beyond the radius.

        It ignores capacity, and a fitted row's nearest centre is not always its own.
        """
        from kfree._predict import predict

        return predict(self, points, workers)

    def __repr__(self) -> str:
        unit = " m" if self.metric == "haversine" else ""
        return (
            f"<{type(self).__name__}: {len(self.labels):,} rows in {self.n_clusters:,} groups, "
            f"largest radius {self.radii.max(initial=0):.6g}{unit} ({self.metric})>"
        )
