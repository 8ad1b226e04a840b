from typing import final

import numpy as np
from numpy.typing import NDArray

from kfree._core.base.rows import Rows
from kfree._core.base.team import Team
from kfree._core.kmeans.frame import Frame

@final
class Centres:
    def __init__(self, rows: Rows, frame: Frame, team: Team) -> None: ...
    def to_array(self) -> NDArray[np.float64]: ...
