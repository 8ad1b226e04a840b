"""Text tables, as people save them."""

import gzip
import os
from pathlib import Path

import numpy as np
import pytest

from kfree.cli.coordinates import choose_coordinates, select_columns
from kfree.cli.points import Points
from kfree.cli.tables.formats import read_table
from kfree.cli.tables.sheet import ReadOptions

CLEAN = "name,lat,lon\nCafé,48.8566,2.3522\nB,48.8567,2.3523\nC,-33.8688,151.2093\n"
POINTS = [[48.8566, 2.3522], [48.8567, 2.3523], [-33.8688, 151.2093]]
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")
PAIRS = 'name,"lat, lon"\nA,"48.8566, 2.3522"\nB,"48.8567,2.3523"\nC,"(-33.8688 151.2093)"\n'
SAVED = {
    "clean": CLEAN,
    "no last line end": CLEAN.strip(),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "decimal commas": SEMICOLONS,
    "decimal commas and tabs": SEMICOLONS.replace(";", "\t"),
    "quoted decimal commas": '"' + SEMICOLONS.replace(";", '","').replace("\n", '"\n"')[:-1],
    "separator line": "sep=;\n" + SEMICOLONS,
    "titles": "Stops\nExported by,the depot,on Monday\nYear,2024\n\n" + CLEAN,
    "empty rows": "\n" * 300 + CLEAN.replace("\n", "\n\n,,\n  \n"),
    "stray spaces": CLEAN.replace(",", " , "),
    "spaces round quotes": CLEAN.replace("\nB,", '\n"B, b" ,').replace("2.3523", ' "2.3523" '),
    "trailing separators": CLEAN.replace("3\n", "3,,\n"),
    "capitals": CLEAN.upper(),
    "typography": CLEAN.replace("-", "−").replace("3\n", "3°\n"),
    "line break in a cell": CLEAN.replace("Café", '"Café\n1,2,3"'),
    "nul in a cell": CLEAN.replace("Café", "Caf\0" + "e" * 200),
    "one space": CLEAN.replace(",", " "),
    "commented header": "# " + CLEAN.replace(",", " "),
    "aligned": CLEAN.replace(",", "    ").replace("Café", "Café du Nord"),
    "aligned with a comma": CLEAN.replace(",", "    ").replace("Café", "Café, Nord"),
    "aligned with decimal commas": SEMICOLONS.replace(";", "  "),
    "spaces in a title and after commas": "Stops of May\n" + CLEAN.replace(",", ", "),
    "one cell": PAIRS,
    "bom": CLEAN.encode("utf-8-sig"),
    "windows": CLEAN.encode("cp1252"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 with no bom": CLEAN.encode("utf-16-be"),
    "gzip": gzip.compress(CLEAN.encode()),
}
SHARED = Path(os.environ.get("KFREE_SHARED", Path(__file__).parents[3] / "shared")) / "tables"


def read_places(path, columns=None):
    table = read_table(str(path), ReadOptions())
    return Points(table, choose_coordinates(table, columns, "haversine", True, None), None)


@pytest.mark.parametrize("form", SAVED)
def test_every_form_gives_the_same_points(form, tmp_path):
    path, saved = tmp_path / "in.csv", SAVED[form]
    path.write_bytes(saved.encode() if isinstance(saved, str) else saved)
    points = read_places(path)
    assert points.values.tolist() == POINTS
    assert points.n_without_coordinates == 0


@pytest.mark.parametrize(
    ("name", "columns", "n", "n_left_out", "first", "last"),
    [
        ("CatalogoEstacoesAutomaticas", None, 567, 0, -17.96305555, -45.65111111),
        ("Station Inventory EN", None, 8779, 5, 48.87, -55.83),
        ("velib-emplacement-des-stations", None, 68, 0, 48.8569864146289, 2.339947307565249),
        ("velib-emplacement-des-stations", "xy", 68, 0, 48.8569864146, 2.33994730757),
    ],
)
def test_real_files(name, columns, n, n_left_out, first, last):
    if not SHARED.is_dir():
        pytest.skip("set KFREE_SHARED to a folder that holds tables/")
    points = read_places(SHARED / f"{name}.csv", columns)
    assert (len(points.values), points.n_without_coordinates) == (n, n_left_out)
    assert (points.values[0, 0], points.values[-1, 1]) == (first, last)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_the_text_comes_back_byte_for_byte(command, encoding):
    marked = (
        "100% of the stops %s\r\n\r\nid;note;x;y<;;cluster>\r\n"
        '007;"=1+1; é";1,50;2<;;0>\r\n'
        '\r\n008;"two\nlines %s";1,5; 2 ;<;0>\n'
        "009<;;;;;>\r"
        '010;a"b;9;9<;;1>'
    )
    table = "".join(part.partition("<")[0] for part in marked.split(">"))
    expected = marked.replace("<", "").replace(">", "")
    assert command("cluster in.csv -r 1", table.encode(encoding)).out == expected.encode(encoding)


def test_the_rule_below_a_header_is_a_row_without_coordinates(command):
    assert command("cluster in.csv -r 1", "x,y\n---,---\n1,2\n").labels == ["", "0"]


def test_an_error_names_its_line_after_chunks_of_every_kind(command, monkeypatch):
    monkeypatch.setattr("kfree.cli.tables.text.CHARACTERS_AT_ONCE", 20)
    top = "Title\nn,x,y\n" + ('"a\nb",1,2\n\n' + "c,1,2\n" * 7) * 3
    for last in "d,1,?", "d,1,2,3", '"d,1,2', "d,1,":
        assert "in.csv, line 33" in command.refusal("cluster in.csv -r 1", top + last)


def test_a_long_table_keeps_each_label_on_its_row(command):
    rows = [f'"{"a" * 40}\r\n{i}",{i % 3 * 10},0' for i in range(12_000)] + ["last,0,0"]
    outcome = command("cluster in.csv -r 1", "\r\n".join(["name,x,y", *rows]))
    assert len({(row[1], row[3]) for row in outcome.rows[1:]}) == 3
    assert len(outcome.rows) == 12_002


def test_another_code_page_passes_through_and_can_be_named(command):
    table = "имя,x,y\nЃ,1,2\n".encode("cp1251")
    assert command("cluster in.csv -r 1", table).out.decode("cp1251").endswith("Ѓ,1,2,0\n")
    assert "--encoding" in command.refusal("cluster in.csv -r 1 -o out.parquet")
    command("cluster in.csv -r 1 -o out.parquet --encoding cp1251")
    assert command("cluster out.parquet -r 1").rows[1][0] == "Ѓ"


def test_no_header_is_added_and_no_row_is_taken_for_one(command):
    outcome = command("cluster in.csv -r 1", "Readings\n1,2\n1,2.5\n8,9\n")
    assert outcome.out == b"Readings\n1,2,0\n1,2.5,0\n8,9,1\n"
    assert "no header" in outcome.err


def test_a_header_of_numbers_can_be_named(command):
    outcome = command("cluster in.csv -r 1 --header 1 --columns 0,1", "0,1\n5,5\n")
    assert outcome.out == b"0,1,cluster\n5,5,0\n"


def test_rows_without_coordinates_stay_and_are_counted(command):
    outcome = command("cluster in.csv -r 1", "id,x,y\n1,,\n2,NA,NA\n\n3,1,1\n4\n")
    assert outcome.out == b"id,x,y,cluster\n1,,,\n2,NA,NA,\n\n3,1,1,0\n4,,,\n"
    assert "4 from in.csv; 3 without coordinates" in outcome.err


@pytest.mark.parametrize(
    ("table", "options", "numbers"),
    [
        ("x;n\n1,234;a\n2,345;b\n", {}, [1.234, 2.345]),
        ("x;n\n1.234;a\n2.345;b\n", {}, [1.234, 2.345]),
        ("x;n\n1.234,5;a\n1 000;b\n", {}, [1234.5, 1000]),
        ("x;n\n1.234;a\n2,5;b\n", {"decimal": ","}, [1234, 2.5]),
        ('x,n\n"1,234",a\n"1,234,567.5",b\n', {"decimal": "."}, [1234, 1234567.5]),
        ("x\n1,5\n2,25\n", {"separator": ";"}, [1.5, 2.25]),
        ("x,n\n+1e3,a\n-.5,b\n", {}, [1000, -0.5]),
    ],
)
def test_spellings_of_numbers(tmp_path, table, options, numbers):
    (tmp_path / "in.csv").write_text(table)
    table = read_table(str(tmp_path / "in.csv"), ReadOptions(**options))
    assert np.ravel(table.numbers(select_columns(table, "x", []))).tolist() == numbers


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("", "in.csv is empty"),
        ("x,y\n", "no rows"),
        ("x:y\n1:2\n", "cut at ','; if that is wrong, give --separator"),
        ("n,x,y,m\na,1,2,3\nb,1,2\nc,0,1,2,3\n", "line 4: 5 cells, but 4 columns"),
        ("x,y\n1,2\n3,abc\n", "line 3, column 'y': 'abc' is not a number"),
        ("x,y\nabc,def\n1,2\n", "line 2, column 'x': 'abc' is not a number"),
        ('T\n\nn,x,y\n"a\nb",1,2\n\nc,inf,2\n', "line 7, column 'x': 'inf' is not a number"),
        ("x,y\n1,2\n1_0,2\n", "line 3, column 'x': '1_0' is not a number"),
        ("1.5,\n1,2\n3,4\n", "line 1, column 'column_2': no number"),
        ("x,y\n1,2\n3,\n", "line 3, column 'y': no number"),
        ("x,y\n" + "1,2\n" * 999 + "3,?\n", "line 1001, column 'y'"),
        ("n,x,y\na,1,2\nb,c,1,2\n", "line 3: 4 cells, but 3 columns"),
        ("id  x  y  z\n1  2  3  4\n1  2  3  4\n2  3  4\n", "line 4: 3 cells, but 4 columns"),
        ('x,y,n\n1,2,a\n3,4,"b\n5,6,c\n', "line 3: a quote opens"),
        ('x,y,n\n1,2,a\n3,4,"b\n5,6,"c"\n', "line 3: a quote opens"),
        ('x,y,n\n1,2,a\n3,4,"b', "line 3: a quote opens"),
        ("x\ty\n1,234\t5\n", "line 2, column 'x': '1,234' may hold decimals or thousands"),
        ("depth (m)\n1,5\n2,25\n", "may be one column with decimal commas"),
        ("x;y\n1,5;1.234\n", "line 2, column 'y': '1.234' may hold decimals or thousands"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0", "does not look like a table"),
        (gzip.compress(b"x,y\n1,2\n")[:-5], "cannot be unzipped"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_bad_text_names_the_cause(command, table, message):
    assert message in command.refusal("cluster in.csv -r 1", table)
