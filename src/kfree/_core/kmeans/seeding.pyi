from typing import final

import numpy as np
from numpy.typing import NDArray

from kfree._core.base.rows import Rows
from kfree._core.base.team import Job, Team
from kfree._core.kmeans.frame import Frame

TRIALS: int

@final
class Seeding(Job):
    def __init__(self, rows: Rows, frame: Frame, k: int, team: Team) -> None: ...
    def choose(self, draws: NDArray[np.float64]) -> NDArray[np.intc]: ...
