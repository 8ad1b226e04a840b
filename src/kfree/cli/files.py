"""Writes a command's files so that a failure leaves no part of any, and the old ones whole."""

import errno
import os
import shutil
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

STANDARD_OUTPUT = "-"


def is_same_file(first: str, second: str) -> bool:
    """Whether two names lead to one file, which need not exist yet."""
    if os.path.exists(first) and os.path.exists(second):
        return os.path.samefile(first, second) and os.path.isfile(first)
    return os.path.realpath(first) == os.path.realpath(second)


def check_writable(path: str) -> None:
    """Fail now, rather than after the long work."""
    if path == STANDARD_OUTPUT:
        return
    target = Path(os.path.realpath(path))
    if target.is_dir() or path.endswith(os.sep):
        raise OSError(errno.EISDIR, "is a folder, not a file", path)
    if _is_stream(path):
        return
    if not target.parent.is_dir():
        raise OSError(errno.ENOENT, "its folder does not exist", path)
    if not all(os.access(part, os.W_OK) for part in (target, target.parent) if part.exists()):
        raise OSError(errno.EACCES, "no permission to write it", path)


def write_all(writers: Mapping[str, Callable[[BinaryIO], object]]) -> None:
    """Draft every file beside its target, and rename them only when all are complete."""
    streams = [path for path in writers if _is_stream(path)]
    with ExitStack() as drafts:
        renames = {}
        for path in [path for path in writers if path not in streams]:
            target = Path(os.path.realpath(path))  # keep a symbolic link, replace what it names
            with _blaming(path):
                folder = drafts.enter_context(TemporaryDirectory("", ".kfree-", target.parent))
                draft = Path(folder, target.name)
                with draft.open("wb") as file:
                    writers[path](file)
                    file.flush()
                    os.fsync(file.fileno())
                if target.exists():
                    shutil.copymode(target, draft)
            renames[path] = draft, target
        for path, (draft, target) in renames.items():
            with _blaming(path):
                draft.replace(target)

    # Last, so that a reader who leaves early, as `head` does, costs no file.
    for path in streams:
        is_named = path != STANDARD_OUTPUT
        with (
            _blaming(path if is_named else "standard output"),
            open(path if is_named else sys.stdout.fileno(), "ab", closefd=is_named) as stream,
        ):
            writers[path](stream)


def _is_stream(path: str) -> bool:
    """Pipes and devices cannot be replaced, and /dev/stdout may lead to a file that is open."""
    is_special = os.path.exists(path) and not os.path.isfile(path)
    return is_special or path in (STANDARD_OUTPUT, "/dev/stdout", "/dev/stderr")


@contextmanager
def _blaming(path: str) -> Iterator[None]:
    """Name the user's file in an error, rather than its draft or none."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), path) from None
