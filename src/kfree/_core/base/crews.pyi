from collections.abc import Callable
from typing import TypeVar

from kfree._core.base.team import Team

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

def run_each(
    function: Callable[[_Item, Team], _Result],
    items: list[_Item],
    team: Team,
    most_at_once: int,
    done: float,
    share: float,
) -> list[_Result]: ...
