"""Picks a reader by a file's first bytes, and a writer by its name.

Each format's module is imported only when it is needed, as its library may be an extra.
"""

import gzip
import io
import sys
import zlib
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import BinaryIO, cast

from kfree.cli.tables.sheet import ReadOptions
from kfree.cli.tables.table import Labels, Table

Writer = Callable[[Table, Labels | None, BinaryIO], None]

MODULE_OF_SUFFIX = {".xlsx": "excel", ".parquet": "parquet", ".npy": "npy"}
GZIP_LEVEL = 6  # the gzip program's own; Python's default of 9 is much slower


def read_table(path: str, options: ReadOptions) -> Table:
    """Read a file, or standard input if the path is "-"."""
    if path == "-":
        return _read(io.BytesIO(sys.stdin.buffer.read()), "standard input", options)
    with open(path, "rb") as file:
        return _read(file if file.seekable() else io.BytesIO(file.read()), path, options)


def _read(file: BinaryIO, source: str, options: ReadOptions) -> Table:
    magic = file.read(8)
    file.seek(0)
    if magic.startswith(b"\x1f\x8b"):
        try:
            return _read(io.BytesIO(gzip.decompress(file.read())), source, options)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise ValueError(f"{source} cannot be unzipped: {error}") from None
    if magic.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        from kfree.cli.tables.excel import ExcelTable

        return ExcelTable(file, source, options)
    if options.sheet is not None:
        raise ValueError(f"--sheet is for workbooks, and {source} is not one")
    if magic.startswith(b"PAR1\x15"):
        from kfree.cli.tables.parquet import ParquetTable

        return ParquetTable(file, source)
    if magic.startswith(b"\x93NUMPY"):
        from kfree.cli.tables.npy import ArrayTable

        return ArrayTable(file, source)
    from kfree.cli.tables.text import TextTable

    return TextTable(file, source, options)


def writer_for(path: str, table: Table) -> Writer:
    """The writer that a name asks for. Text stays as the table has it unless the name objects."""
    suffix = _suffix(path)
    if suffix in MODULE_OF_SUFFIX:
        writer = import_module(f"kfree.cli.tables.{MODULE_OF_SUFFIX[suffix]}").write
    else:
        writer = partial(
            import_module("kfree.cli.tables.text_output").write, separator=_separator(path, table)
        )
    return partial(_write_gzipped, writer) if path.lower().endswith(".gz") else cast(Writer, writer)


def _suffix(path: str) -> str:
    return Path(path.lower().removesuffix(".gz")).suffix


def _separator(path: str, table: Table) -> str:
    suffix = _suffix(path)
    if suffix in ("", ".txt") or (suffix == _suffix(table.source) and table.kind == "text"):
        return table.separator
    if suffix == ".tsv":
        return "\t"
    if suffix == ".csv":
        if not table.separator.isspace():
            return table.separator
        return ";" if table.decimal_mark == "," else ","
    known = ", ".join([".csv", ".tsv", ".txt", *MODULE_OF_SUFFIX])
    raise ValueError(f"{path}: kfree does not write {suffix} tables, but {known}")


def _write_gzipped(writer: Writer, table: Table, labels: Labels | None, file: BinaryIO) -> None:
    with gzip.GzipFile("", "wb", GZIP_LEVEL, file, mtime=0) as zipped:
        writer(table, labels, cast(BinaryIO, zipped))
