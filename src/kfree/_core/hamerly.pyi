from typing import final

from kfree._core.bounds import Bounds

@final
class Hamerly(Bounds): ...
