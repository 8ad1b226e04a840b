from kfree._checks import Integers
from kfree._core.groups import Groups

def join_blobs(groups: Groups, lists: Integers) -> None: ...
