from typing import final

from kfree._core.base.rows import Rows

@final
class Frame:
    def __init__(self, rows: Rows, largest: float) -> None: ...
