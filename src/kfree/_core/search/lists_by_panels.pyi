from typing import final

from kfree._checks import Floats, Integers
from kfree._core.base.team import Job, Team

@final
class Nearest(Job):
    def __init__(
        self, points: Floats, others: Floats, width: int, reach: float, unit: float, team: Team
    ) -> None: ...
    def meet(self, hosts: Integers, guests: Integers, meetings: Integers) -> None: ...
    def lists(self) -> Integers: ...
