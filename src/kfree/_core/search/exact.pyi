from kfree._checks import Integers
from kfree._core.port.rule import Rule

def fewest(rule: Rule) -> Integers: ...
