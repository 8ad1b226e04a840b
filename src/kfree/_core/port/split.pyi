from kfree._checks import Integers
from kfree._core.base.team import Team
from kfree._core.port.rule import Rule

def get2(rule: Rule, team: Team) -> tuple[Integers, Integers]: ...
