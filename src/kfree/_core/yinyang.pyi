from typing import final

from kfree._core.bounds import Bounds

@final
class Yinyang(Bounds): ...
