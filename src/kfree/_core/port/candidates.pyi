from typing import final

from typing_extensions import disjoint_base

from kfree._core.port.groups import Groups

@disjoint_base
class Candidates: ...

@final
class AllInReach(Candidates):
    def __init__(self, groups: Groups) -> None: ...

@final
class Given(Candidates):
    def __init__(self, groups: Groups, worker: int) -> None: ...
