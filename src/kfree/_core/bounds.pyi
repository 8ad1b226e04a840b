from typing_extensions import disjoint_base

from kfree._core.centres import Centres
from kfree._core.rows import Rows
from kfree._core.team import Job, Team

@disjoint_base
class Bounds(Job):
    def __init__(self, rows: Rows, centres: Centres, team: Team) -> None: ...
