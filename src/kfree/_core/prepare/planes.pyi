from kfree._checks import Floats, Integers
from kfree._core.base.rows import Rows
from kfree._core.base.team import Team

def heights(rows: Rows, normal: Floats, team: Team, chosen: Integers | None = None) -> Floats: ...
