from typing import final

from kfree._core.port.groups import Groups

@final
class Trial:
    def __init__(self, groups: Groups, worker: int = 0) -> None: ...
