from typing import final

from kfree._checks import Floats, Integers

NARROW: int

@final
class Rows:
    @property
    def n(self) -> int: ...
    @property
    def d(self) -> int: ...
    def __init__(
        self,
        points: Floats,
        masses: Floats | None = None,
        index: Integers | None = None,
        scales: Floats | None = None,
    ) -> None: ...
    def weighed(self, masses: Floats | None) -> Rows: ...
    def subset(self, chosen: Integers) -> Rows: ...
