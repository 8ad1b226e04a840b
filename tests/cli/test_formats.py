"""Excel, Parquet and NumPy files, and conversions between formats."""

import datetime
import gzip
import sys
import zipfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
import xlwt
from python_calamine import CalamineWorkbook

STOPS = [["id", "x", "y"], ["007", 1, 0.30000000000000004], ["008", 9, 9]]
FORMULAS = ["=1+1", "+A1", "-A1", "@SUM(A1)", "\t=1", " =1", "{=1}", "<r><t>a</t></r>", "a\r=1"]


def save_workbook(path, **sheets):
    options = {"strings_to_formulas": False, "default_date_format": "yyyy-mm-dd hh:mm"}
    with xlsxwriter.Workbook(path, options) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for y, row in enumerate(rows):
                for x, cell in enumerate(row):
                    if cell == "#DIV/0!":
                        sheet.write_formula(y, x, "=1/0", value=cell)
                    else:
                        sheet.write(y, x, cell)


def save_old_workbook(path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Stops")
    for y, row in enumerate(STOPS):
        for x, cell in enumerate(row):
            sheet.write(y, x, cell)
    book.save(path)


def read_workbook(path):
    with CalamineWorkbook.from_path(path) as book:
        assert len(book.sheet_names) == 1
        return book.get_sheet_by_index(0, load_merged_cells=False).to_python(skip_empty_area=False)


def test_a_workbook_keeps_its_values(command):
    when = datetime.datetime(2024, 2, 29, 8, 30)
    rows = [
        ["Stops", "", "", "", "", ""],
        ["id", "x", "y", "when", "open", "note"],
        ["007", 1, 0.25, when, True, "#DIV/0!"],
        ["", "", "", "", "", ""],
        ["008", "1,5", 0.25, "", False, ""],
        ["009", "", "", "", "", ""],
    ]
    save_workbook("in.xlsx", Notes=[["Read me"]], Stops=rows)
    assert "sheet 'Stops'" in command("cluster in.xlsx -r 1 -o out.xlsx").err
    assert command("cluster in.xlsx -r 1").rows[2][:4] == ["007", "1", "0.25", str(when)]
    labels = ["", "cluster", 0, "", 0, ""]
    assert read_workbook("out.xlsx") == [[*r, label] for r, label in zip(rows, labels, strict=True)]


def test_an_old_workbook(command):
    save_old_workbook("in.xls")
    assert command("cluster in.xls -r 99").rows[1] == ["007", "1", "0.30000000000000004", "0"]


def test_a_workbook_that_makes_calamine_panic_gets_one_line(command):
    save_old_workbook("in.xls")
    data = bytearray(Path("in.xls").read_bytes())
    data[data.index(b"008") - 3] = 0  # the length of that text
    assert "in.csv cannot be read as a workbook" in command.refusal("cluster in.csv -r 1", data)


def test_times_stay_times_in_parquet_though_one_is_at_midnight(command):
    times = [datetime.datetime(2024, 1, 2), datetime.datetime(2024, 1, 2, 8, 30)]
    save_workbook("in.xlsx", Stops=[["x", "when"], *enumerate(times)])
    command("cluster in.xlsx -r 1 -o out.parquet")
    assert pq.read_table("out.parquet")["when"].to_pylist() == times


def test_a_choice_of_sheets_is_the_users(command):
    save_workbook("in.xlsx", May=STOPS, June=STOPS[:2])
    assert "'May', 'June'; choose one with --sheet" in command.refusal("cluster in.xlsx -r 1")
    assert "--sheet" in command.refusal("cluster in.xlsx -r 1 --sheet July")
    assert command("cluster in.xlsx -r 1 --sheet june").labels == ["0"]
    assert len(command("cluster in.xlsx -r 1 --sheet 1").labels) == 2


@pytest.mark.parametrize("cell", ["#DIV/0!", True, datetime.datetime(2024, 1, 2)])
def test_a_bad_cell_in_a_workbook_names_its_row(command, cell):
    save_workbook("in.xlsx", Stops=[["Title"], [], *STOPS, ["010", 1, cell]])
    assert "sheet 'Stops', row 6, column 'y'" in command.refusal("cluster in.xlsx -r 1")


def test_a_workbook_may_not_replace_its_input(command):
    save_workbook("in.xlsx", Stops=STOPS)
    Path("link.xlsx").symlink_to("in.xlsx")
    for name in "in.xlsx", "./link.xlsx":
        assert "may not replace" in command.refusal(f"cluster in.xlsx -r 1 -o {name}")


def test_text_becomes_numbers_only_where_that_changes_nothing(command):
    table = "zip;n;code;long;x;y\n007;12;1,10;1234567890123456;1,50;0,30000000000000004\n"
    expected = ["007", 12, "1,10", "1234567890123456", 1.5, 0.30000000000000004, 0]
    command("cluster in.csv -r 1 -o out.xlsx", table)
    command("cluster in.csv -r 1 -o out.parquet")
    assert read_workbook("out.xlsx")[1] == expected
    assert list(pq.read_table("out.parquet").to_pylist()[0].values()) == expected


def test_text_never_becomes_a_formula(command):
    n = len(FORMULAS)
    pq.write_table(pa.table({"note": FORMULAS, "=x": [-1.5] * n, "text": ["-2"] * n}), "in.parquet")
    rows = command("cluster in.parquet -r 1 --columns 2 --centers centers.csv").rows
    assert rows[0] == ["note", "'=x", "text", "cluster"]
    assert [row[0] for row in rows[1:]] == ["'" + text for text in FORMULAS[:6]] + FORMULAS[6:]
    assert rows[1][1:3] == ["-1.5", "-2"]
    assert Path("centers.csv").read_text().startswith("cluster,'=x,")

    command("cluster in.parquet -r 1 --columns 2 -o out.xlsx")
    assert [row[0] for row in read_workbook("out.xlsx")[1:]] == FORMULAS
    assert b"<f" not in zipfile.ZipFile("out.xlsx").read("xl/worksheets/sheet1.xml")


def test_what_a_workbook_cannot_hold_is_refused_or_written_as_text(command):
    message = command.refusal("cluster in.csv -r 1 -o out.xlsx", f"x,y,n\n1,2,{'a' * 40_000}\n")
    assert "row 2, column 3 does not fit" in message
    odd = {"x": [1], "id": [2**62], "old": [datetime.date(1850, 1, 2)], "far": [float("inf")]}
    odd |= {"late": pa.array([3_000_000], pa.date32()), "shape": [b"\x01\xff"]}
    pq.write_table(pa.table(odd), "in.parquet")
    command("cluster in.parquet -r 1 --columns x -o out.xlsx")
    assert read_workbook("out.xlsx")[1] == [
        1,
        str(2**62),
        "1850-01-02",
        "inf",
        "10183-09-21",
        "01ff",
        0,
    ]


def test_parquet_keeps_its_types(command):
    table = pa.table(
        {
            "when": pa.array([1, 2, 3], pa.timestamp("ns")),
            "lat": pa.array([1, None, 1], pa.float32()),
            "lon": ["2", None, "2.0001"],
        }
    )
    pq.write_table(table, "in.parquet")
    assert "1 without coordinates" in command("cluster in.parquet -r 1km -o in.parquet").err
    written = pq.read_table("in.parquet")
    assert written.drop_columns("cluster").equals(table)
    assert written["cluster"].to_pylist() == [0, None, 0]
    assert command("cluster in.parquet -r 1km").rows[1][0] == "1970-01-01 00:00:00.000000001"


@pytest.mark.parametrize(("last", "label"), [([0.0, 1, 0], "1"), (None, "")])
def test_a_parquet_column_of_lists_is_a_vector(command, last, label):
    pq.write_table(pa.table({"vector": [[1.0, 0, 0], [2.0, 0, 0], last]}), "in.parquet")
    outcome = command("cluster in.parquet -r 0.1 --metric cosine --columns vector")
    assert outcome.labels == ["0", "0", label]


def test_a_vector_with_a_hole_names_its_row(command):
    pq.write_table(pa.table({"v": [[1.0, None], [1.0, 2.0]]}), "in.parquet")
    assert "row 1, column 'v': no number" in command.refusal("cluster in.parquet -r 1 --columns v")


def test_typed_columns_keep_their_gaps_and_are_judged_to_the_last_row(command):
    table = "name,x,y,n,share\n" + "a,1,2,3,0.5\n" * 600 + "\nb,,,,\n,1,2.5,4,0.25\n"
    command("cluster in.csv -r 1 -o out.parquet", table)
    written = pq.read_table("out.parquet")
    kinds = ["string", "int64", "double", "int64", "double", "int32"]
    assert list(map(str, written.schema.types)) == kinds
    assert [list(row.values()) for row in written.to_pylist()[599:]] == [
        ["a", 1, 2, 3, 0.5, 0],
        ["b", None, None, None, None, None],
        [None, 1, 2.5, 4, 0.25, 0],
    ]


def test_a_long_array_is_written_whole(command):
    array = np.random.default_rng(0).random((1000, 3), np.float32)
    np.save("in.npy", array)
    command("cluster in.npy -r 9 -o out.npy")
    assert np.array_equal(np.load("out.npy"), np.column_stack([array, np.zeros(1000)]))


@pytest.mark.parametrize("dtype", ["float32", ">f8", "uint8", "longdouble"])
def test_all_of_an_array_is_used(command, dtype):
    array = np.array([[1, 2, 3], [1, 2, 4], [9, 9, 9]], dtype)
    np.save("in.npy", array)
    assert command("cluster in.npy -r 1").rows[1] == ["1", "2", "3", "0"]
    command("cluster in.npy -r 1 -o out.npy")
    assert np.load("out.npy").tolist() == np.column_stack([array, [0, 0, 1]]).tolist()
    command("cluster in.npy -r 1 -o out.parquet")
    assert pq.read_table("out.parquet")["column_3"].to_pylist() == [3, 4, 9]


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.zeros((2, 2, 2)), "not rows of real numbers"),
        (np.zeros(2, complex), "not rows of real numbers"),
        (np.array([{}, {}]), "cannot be read as an array"),
        (np.zeros((0, 2)), "no rows"),
        (np.array([1, np.inf]), "in.npy, row 2: a coordinate is inf"),
    ],
)
def test_bad_arrays(command, array, message):
    np.save("in.npy", array)
    assert message in command.refusal("cluster in.npy -r 1")


def test_the_outputs_name_sets_separator_and_compression(command):
    command("cluster in.csv -r 1 -o out.tsv.gz", "n;x;y\n=a;1,5;2\n")
    assert gzip.decompress(Path("out.tsv.gz").read_bytes()) == b"n\tx\ty\tcluster\n=a\t1,5\t2\t0\n"
    command("cluster out.tsv.gz -r 1 -o out.csv")
    assert Path("out.csv").read_text() == "n;x;y;cluster;cluster_2\n=a;1,5;2;0;0\n"
    assert "does not write .xls" in command.refusal("cluster in.csv -r 1 -o out.xls")


@pytest.mark.parametrize(
    ("library", "ours", "option", "extra"),
    [
        ("xlsxwriter", "tables.excel", "-o out.xlsx", "excel"),
        ("pyarrow", "tables.parquet", "-o out.parquet", "parquet"),
        ("matplotlib.figure", "picture", "--plot out.png", "plot"),
    ],
)
def test_a_missing_extra_gets_its_install_command(
    command, monkeypatch, library, ours, option, extra
):
    monkeypatch.setitem(sys.modules, library, None)
    monkeypatch.delitem(sys.modules, f"kfree.cli.{ours}", raising=False)
    assert f'pip install ".[{extra}]"' in command.refusal(f"cluster in.csv -r 1 {option}", "1,2\n")
