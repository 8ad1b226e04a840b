"""Compiles the programs in this folder, and calls the driver as if it were `kfree.experiment`."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

FOLDER = Path(__file__).parent
LISTING = Path(os.environ.get("KFREE_ORIGINAL") or FOLDER / "original.cpp").resolve()
HOW_TO_SUPPLY = (
    "needs the original listing: save it as reference_cpp/original.cpp or set KFREE_ORIGINAL "
    "to its path (see reference_cpp/README.md)"
)
# A sanitizer that the tests run under is for kfree. These programs would only be slowed by it.
UNWATCHED = {name: value for name, value in os.environ.items() if name != "LD_PRELOAD"}


def build(source: Path, program: Path, *flags: str) -> Path:
    """Compile one source file into `program`, and return that."""
    options = ["-std=c++17", "-O2", "-ffp-contract=off", *flags]
    compiler = os.environ.get("CXX", "c++")
    subprocess.run([compiler, *options, source, "-o", program], env=UNWATCHED, check=True)
    return program


def build_reference(folder: Path) -> Path:
    """The driver on our own statement of the experiment."""
    return build(FOLDER / "driver.cpp", folder / "reference")


def build_oracle(folder: Path, *flags: str) -> Path:
    """The driver on the unmodified listing."""
    return build(FOLDER / "driver.cpp", folder / "oracle", f'-DORIGINAL="{LISTING}"', *flags)


class Crash(Exception):
    """The program died on a request."""


class Driver:
    """A running driver. Close it, or use `contextlib.closing`."""

    def __init__(self, program: Path) -> None:
        self.program = program
        self._loaded: object  # the points that the driver holds
        self._start()

    def call(self, function: str, points: ArrayLike, *arguments: Any) -> Any:
        """What `kfree.experiment`'s function of that name should return, in plain lists."""
        if function == "dis":
            points, arguments = np.array([points, *arguments]), ()
        rows = np.asarray(points, dtype=np.float64)
        if function in ("getmid", "maxdis"):
            arguments = (list(range(len(rows))),)
        request = " ".join([function, *map(_words, arguments)])
        if (key := (rows.shape, rows.tobytes())) != self._loaded:
            request, self._loaded = f"points {_words(rows)} {request}", key
        return self._ask(request)

    def seconds(self) -> float:
        """How long the last call spent inside the listing."""
        return float(self._ask("seconds"))

    def close(self) -> None:
        self._process.communicate()

    def _start(self) -> None:
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(
            [self.program], stdin=pipe, stdout=pipe, text=True, env=UNWATCHED
        )
        self._loaded = None

    def _ask(self, request: str) -> Any:
        assert self._process.stdin and self._process.stdout
        print(request, file=self._process.stdin, flush=True)
        if answer := self._process.stdout.readline():
            return json.loads(answer)
        self.close()
        status = self._process.returncode
        self._start()
        raise Crash(f"{self.program.name} ended with status {status}")


def _words(value: Any) -> str:
    """A number, or a list as its length and then its items."""
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if isinstance(value, list):
        return " ".join([str(len(value)), *map(_words, value)])
    return str(value)
