from kfree._checks import Floats, Integers
from kfree._core.base.team import Team

def nearest_in_tree(points: Floats, width: int, reach: float, team: Team) -> Integers: ...
