from kfree._core.rows import Rows
from kfree._core.team import Team

def maxdis(rows: Rows, team: Team) -> tuple[float, tuple[int, int]]: ...
