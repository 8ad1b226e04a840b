from kfree._checks import Floats, Integers
from kfree._core.rows import Rows
from kfree._core.team import Team

def heights(rows: Rows, normal: Floats, team: Team, chosen: Integers | None = None) -> Floats: ...
