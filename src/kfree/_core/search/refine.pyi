from kfree._checks import Integers
from kfree._core.port.groups import Groups

def refine(
    groups: Groups,
    lists: Integers,
    width: int,
    patience: int,
    hope: float,
    relocate: bool,
) -> None: ...
