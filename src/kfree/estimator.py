"""`kfree.cluster` as a scikit-learn estimator. It needs the extra "sklearn"."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted, validate_data

import kfree


class KFree(ClusterMixin, BaseEstimator):  # type: ignore[misc]  # scikit-learn is untyped
    """As few clusters as can be found, with every sample within `radius` of its cluster's mean.

    Parameters
    ----------
    radius : float, default=1.0
        The farthest that a sample may be from its centre, in the metric's unit.
    metric : {"euclidean", "haversine", "cosine"}, default="euclidean"
        For "haversine", samples are latitude and longitude in degrees and the radius is in
        metres. For "cosine", the radius is 1 − cos.
    capacity : float, default=None
        The most samples in a cluster, or the most total `sample_weight`.
    effort : int, default=1
        More effort takes longer and never gives more clusters.
    workers : int, default=None
        The number of threads, or None for every core. It does not change the result.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        Each sample's cluster. Cluster 0 is the largest.
    cluster_centers_ : ndarray of shape (n_clusters_, n_features)
        Each cluster's mean.
    n_clusters_ : int
        The number of clusters.
    clustering_ : kfree.Clustering
        The whole result, with the clusters' radii, sizes and representatives.
    n_features_in_ : int
        The number of features seen by `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if `X` had names that are all strings.
    """

    def __init__(
        self,
        radius: float = 1.0,
        *,
        metric: str = "euclidean",
        capacity: float | None = None,
        effort: int = 1,
        workers: int | None = None,
    ) -> None:
        self.radius = radius
        self.metric = metric
        self.capacity = capacity
        self.effort = effort
        self.workers = workers

    def fit(self, X: ArrayLike, y: None = None, sample_weight: ArrayLike | None = None) -> Self:
        """Cluster `X`. A sample of weight 0 moves no mean, but is still kept within the radius."""
        self.clustering_ = kfree.cluster(
            validate_data(self, X),
            self.radius,
            metric=self.metric,
            weights=sample_weight,
            capacity=self.capacity,
            effort=self.effort,
            workers=self.workers,
        )
        self.labels_ = self.clustering_.labels
        self.cluster_centers_ = self.clustering_.centers
        self.n_clusters_ = self.clustering_.n_clusters
        return self

    def predict(self, X: ArrayLike) -> NDArray[np.integer[Any]]:
        """Each sample's nearest centre within the radius, or -1 if there is none.

        It ignores the capacity, and a fitted sample's nearest centre is not always its own.
        """
        check_is_fitted(self)
        return self.clustering_.predict(validate_data(self, X, reset=False))
