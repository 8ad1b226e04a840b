from kfree._checks import Integers
from kfree._core.port.groups import Groups

def tidy(groups: Groups, lists: Integers, width: int) -> None: ...
