from kfree._checks import Integers
from kfree._core.port.groups import Groups

def trade(groups: Groups, lists: Integers) -> None: ...
