from typing import final

from kfree._core.kmeans.bounds import Bounds

@final
class Yinyang(Bounds): ...
