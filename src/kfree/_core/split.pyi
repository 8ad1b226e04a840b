from kfree._checks import Integers
from kfree._core.rule import Rule
from kfree._core.team import Team

def get2(rule: Rule, team: Team) -> tuple[Integers, Integers]: ...
