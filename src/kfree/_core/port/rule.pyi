from typing import final

from kfree._core.base.rows import Rows

@final
class Rule:
    @property
    def rows(self) -> Rows: ...
    @property
    def radius(self) -> float: ...
    @property
    def capacity(self) -> float: ...
    @property
    def sphere(self) -> bool: ...
    @property
    def faithful(self) -> bool: ...
    @property
    def limited(self) -> bool: ...
    def __init__(
        self,
        rows: Rows,
        radius: float,
        capacity: float = ...,
        sphere: bool = False,
        faithful: bool = False,
    ) -> None: ...
