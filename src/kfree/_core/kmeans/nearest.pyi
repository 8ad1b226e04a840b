import numpy as np
from numpy.typing import NDArray

from kfree._core.base.rows import Rows
from kfree._core.base.team import Team
from kfree._core.kmeans.centres import Centres

def nearest(centres: Centres, rows: Rows, reach: float, team: Team) -> NDArray[np.intp] | None: ...
