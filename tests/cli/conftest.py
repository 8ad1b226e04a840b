"""Runs the command in this process, in an empty folder."""

import csv
import io
import shlex
from dataclasses import dataclass
from pathlib import Path

import pytest

from kfree.cli import main


@dataclass
class Outcome:
    status: int
    out: bytes
    err: str

    @property
    def rows(self):
        return list(csv.reader(io.StringIO(self.out.decode(), newline="")))

    @property
    def labels(self):
        """The last column of a comma-separated table, below its header."""
        return [row[-1] for row in self.rows[1:]]


class Command:
    """Each method takes the arguments as one line, and may first save `table` as in.csv."""

    def __init__(self, capture):
        self._capture = capture

    def attempt(self, line, table=None):
        if table is not None:
            Path("in.csv").write_bytes(table.encode() if isinstance(table, str) else table)
        status = main(shlex.split(line))
        out, err = self._capture.readouterr()
        return Outcome(status, out, err.decode())

    def __call__(self, line, table=None):
        outcome = self.attempt(line, table)
        assert outcome.status == 0, outcome.err
        return outcome

    def refusal(self, line, table=None):
        """The message of a run that must fail with one line, status 2 and no output."""
        outcome = self.attempt(line, table)
        assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, b"", 1), outcome
        return outcome.err


@pytest.fixture
def command(tmp_path, monkeypatch, capfdbinary):
    monkeypatch.chdir(tmp_path)
    return Command(capfdbinary)
