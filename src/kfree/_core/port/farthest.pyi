from kfree._core.base.rows import Rows
from kfree._core.base.team import Team

def maxdis(rows: Rows, team: Team) -> tuple[float, tuple[int, int]]: ...
