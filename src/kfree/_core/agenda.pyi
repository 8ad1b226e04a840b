from typing import final

from kfree._core.candidates import Candidates
from kfree._core.groups import Groups

@final
class Agenda:
    def __init__(self, groups: Groups, candidates: Candidates) -> None: ...
