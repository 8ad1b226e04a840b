"""Lists of each group's nearest groups."""

import numpy as np

from kfree._checks import Floats, Integers
from kfree._core.nearby import nearest_in_tree
from kfree._core.panels import Panels
from kfree._core.team import Team

TREE_COLUMNS = 4  # in more dimensions, comparing panels beats a tree
SAMPLE = 64  # means that choose an origin and a scale for float32


def nearest_lists(means: Floats, width: int, reach: float, team: Team) -> Integers:
    """For each mean, up to `width` others within reach, nearest first, then -1s."""
    k, d = means.shape
    if d <= TREE_COLUMNS or k <= SAMPLE:
        return nearest_in_tree(means, width, reach, team)
    # Medians, so that an outlier does not cost all the others their precision.
    sample = means[:: k // SAMPLE]
    origin = np.partition(sample, len(sample) // 2, axis=0)[len(sample) // 2]
    scale = 1 / (min(reach, np.abs(sample - origin).max()) or 1)
    panels = Panels(means, np.arange(k, dtype=np.intc), origin, scale)
    return panels.nearest(panels, width, reach * scale, team)
