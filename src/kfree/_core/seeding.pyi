from typing import final

import numpy as np
from numpy.typing import NDArray

from kfree._core.frame import Frame
from kfree._core.rows import Rows
from kfree._core.team import Job, Team

TRIALS: int

@final
class Seeding(Job):
    def __init__(self, rows: Rows, frame: Frame, k: int, team: Team) -> None: ...
    def choose(self, draws: NDArray[np.float64]) -> NDArray[np.intc]: ...
