from typing import final

from kfree._core.groups import Groups

@final
class Trial:
    def __init__(self, groups: Groups, worker: int = 0) -> None: ...
