from typing import final

from kfree._core.kmeans.bounds import Bounds

@final
class Hamerly(Bounds): ...
