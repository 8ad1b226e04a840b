from typing import final

from kfree._checks import Floats, Integers
from kfree._core.team import Team

@final
class Panels:
    @property
    def n(self) -> int: ...
    @property
    def d(self) -> int: ...
    def __init__(self, points: Floats, chosen: Integers, origin: Floats, scale: float) -> None: ...
    def nearest(
        self, others: Panels, width: int, reach: float, team: Team, probes: Integers | None = None
    ) -> Integers: ...
