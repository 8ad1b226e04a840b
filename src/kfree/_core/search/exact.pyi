from kfree._checks import Integers
from kfree._core.base.team import Team
from kfree._core.port.rule import Rule

MOST_ROWS: int

def fewest(rule: Rule, team: Team) -> Integers: ...
