from typing import final

import numpy as np
from numpy.typing import NDArray

from kfree._core.frame import Frame
from kfree._core.rows import Rows
from kfree._core.team import Team

@final
class Centres:
    def __init__(self, rows: Rows, frame: Frame, team: Team) -> None: ...
    def to_array(self) -> NDArray[np.float64]: ...
    def nearest(self, rows: Rows, reach: float, team: Team) -> NDArray[np.intp] | None: ...
