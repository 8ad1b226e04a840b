from kfree._checks import Integers
from kfree._core.port.groups import Groups

def join_blobs(groups: Groups, lists: Integers) -> None: ...
