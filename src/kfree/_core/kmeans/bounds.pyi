from typing_extensions import disjoint_base

from kfree._core.base.rows import Rows
from kfree._core.base.team import Job, Team
from kfree._core.kmeans.centres import Centres

@disjoint_base
class Bounds(Job):
    def __init__(self, rows: Rows, centres: Centres, team: Team) -> None: ...
