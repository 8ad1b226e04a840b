import numpy as np
from numpy.typing import NDArray

from kfree._checks import Floats, Integers
from kfree._core.base.team import Team

def ascending(values: Floats, team: Team) -> Integers: ...
def sort_rows(points: Floats, order: Integers, team: Team) -> NDArray[np.bool_]: ...
def fold(
    order: Integers, is_new: Integers, weights: Floats | None, team: Team
) -> tuple[Integers, Integers, Floats | None, Integers]: ...
