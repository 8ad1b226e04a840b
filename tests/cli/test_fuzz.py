"""Seeded random tables, whole and damaged. `--hypothesis-profile=long` runs many more."""

import csv
import io
import math
import random
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
from hypothesis import settings

import kfree
from kfree.cli.tables.cells import Notation
from kfree.cli.tables.dialect import Dialect

ROUNDS = 4 * settings().max_examples
WORDS = ["a", "Rue", "é", "O'Neil", " ", ",", ";", '"', "\n", "\t", "|", "007", "=", "%s", "1.5"]
SPLINTERS = [b'"', b",", b";", b"\n", b"\r", b"\0", b" ", b"\xff", b"-", b"e9", b".", b"x", b"\t"]


def random_table(rng):
    """The text of a table, its rows, its separator and its points."""
    separator = rng.choice(",;\t|")
    mark = rng.choice(".,")
    names = ["x", "y", *rng.sample(["id", "name", "note"], rng.randrange(4))]
    rng.shuffle(names)
    rows, points = [names], []
    for number in range(rng.randrange(2, 30)):
        point = [round(rng.uniform(-99, 99), 4), round(rng.uniform(0, 1), 4)]
        has_point = number == 1 or rng.random() < 0.9
        points += [point] * has_point
        x, y = (f"{value:.4f}".replace(".", mark) * has_point for value in point)
        name, note = ("".join(rng.choices(WORDS, k=rng.randrange(4))) for _ in range(2))
        cells = {"x": x, "y": y, "id": f"{number:03}", "name": name, "note": note}
        rows.append([cells[name] for name in names])
    text = io.StringIO()
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    ending = rng.choice(["\n", "\r\n"])
    titles = rng.choice([[], [], [["Stops of the week"]], [["Depot", "North"], []]])
    csv.writer(text, delimiter=separator, quoting=quoting, lineterminator=ending).writerows(
        titles + rows
    )
    return text.getvalue(), titles + rows, separator, points


def test_random_tables_come_back_whole_with_the_right_groups(command, monkeypatch):
    n_refused = 0
    for seed in range(ROUNDS):
        rng = random.Random(seed)
        for module in "text", "text_output":  # so that chunks end anywhere, as inside a cell
            monkeypatch.setattr(f"kfree.cli.tables.{module}.CHARACTERS_AT_ONCE", 1 + seed % 200)
        text, rows, separator, points = random_table(rng)
        encoding = rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])
        outcome = command.attempt("cluster in.csv -r 20", text.encode(encoding))
        if outcome.status != 0:  # cells full of other separators can mislead the sniffer
            n_refused += 1
            outcome = command(f"cluster in.csv -r 20 --separator '{separator}'")
        lines = io.StringIO(outcome.out.decode(encoding), newline="")
        written = list(csv.reader(lines, delimiter=separator))
        assert [new[: len(old)] for old, new in zip(rows, written, strict=True)] == rows, seed
        labels = [new[-1] for old, new in zip(rows, written, strict=True) if new != old]
        expected = ["cluster", *map(str, kfree.cluster(points, 20).labels)]
        assert list(filter(None, labels)) == expected, seed
    assert n_refused <= ROUNDS / 500


def test_aligned_columns_are_read_whatever_separators_their_cells_hold(command):
    for seed in range(ROUNDS // 4):
        _, rows, _, points = random_table(random.Random(seed))
        rows = [["".join(cell.replace('"', "").split()) or "-" for cell in row] for row in rows]
        table = "".join("".join(cell.ljust(20) for cell in row) + "\n" for row in rows)
        command("cluster in.csv -r 20 -o out.parquet", table)
        written = pq.read_table("out.parquet", columns=["x", "y"]).drop_null().to_pylist()
        assert [[row["x"], row["y"]] for row in written] == points, seed


@pytest.mark.parametrize("suffix", ["csv", "csv.gz", "xlsx", "parquet", "npy"])
def test_damaged_files_get_a_result_or_one_line(command, suffix):
    command(f"cluster in.csv -r 1 -o whole.{suffix}", "x,y\n1,2.5\n3,4\n5,6\n")
    for seed in range(ROUNDS):
        rng = random.Random(seed)
        whole = Path(f"whole.{suffix}").read_bytes()
        data = bytearray(random_table(rng)[0].encode() if suffix == "csv" else whole)
        for _ in range(rng.randrange(1, 5)):
            at, splinter = rng.randrange(len(data) + 1), rng.choice([*SPLINTERS, rng.randbytes(1)])
            data[at : at + rng.choice([0, 1, 1, 1, 1, 9, 9999])] = splinter
        target = Path("out." + rng.choice(["csv", "tsv", "xlsx", "parquet"]))
        target.unlink(missing_ok=True)
        outcome = command.attempt(f"cluster in.csv -r 20 -o {target}", bytes(data))
        if outcome.status != 0:
            assert (outcome.status, outcome.err.count("\n")) == (2, 1), (seed, outcome.err)
            assert "in.csv" in outcome.err or "--" in outcome.err, (seed, outcome.err)
        assert target.exists() == (outcome.status == 0), seed


@pytest.mark.parametrize("mark", ".,")
def test_the_fast_parser_agrees_with_the_careful_one(mark):
    rng, notation = random.Random(0), Notation(mark)
    pieces = [*"0123456789..,,+-e _\0\n", "nan", "inf", "NA", "000", "\N{NO-BREAK SPACE}"]
    for _ in range(ROUNDS * 100):
        cell = "".join(rng.choices(pieces, k=rng.randrange(6)))
        if (fast := notation.parse_all([cell])) is not None:
            assert notation.parse(cell) == [value for value in fast if not math.isnan(value)], cell


@pytest.mark.parametrize("mark", ".,")
@pytest.mark.parametrize("separator", [",", ";", "\t", " ", "  "])
def test_numpys_parser_agrees_with_the_careful_one(separator, mark):
    rng, dialect, notation = random.Random(0), Dialect(separator), Notation(mark)
    pieces = [*'019.,-e_ \t\0#"""', separator, "nan", "inf", "000", "\N{NO-BREAK SPACE}", "\x1c"]

    def cell():
        odd = "".join(rng.choices(pieces, k=rng.randrange(4)))
        return rng.choice([odd, f'"{odd}"', f"1{odd}", *[str(rng.randrange(99))] * 6])

    n_loaded = 0
    for _ in range(ROUNDS * 10):
        ending = rng.choice(["\n", "\r\n", "\r"])
        lines = [separator.join([cell(), cell(), cell()]) + ending for _ in range(2)]
        if (numbers := dialect.load(lines, 3, [2, 0], mark)) is not None:
            n_loaded += 1
            rows = [row for _, row in dialect.records(lines)]
            assert list(map(len, rows)) == [3, 3], lines
            expected = [notation.parse([row[2], row[0]]) for row in rows]
            assert np.array_equal(numbers, expected, equal_nan=True), lines
    assert n_loaded > ROUNDS
