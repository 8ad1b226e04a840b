"""The code that docs/porting.md shows is the code that runs."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    ("language", "sources"),
    [("cpp", "reference_cpp/reference.hpp"), ("cython", "src/kfree/_core/port/*.p[xy][dx]")],
)
def test_every_quoted_line_is_in_the_source(language, sources):
    page = (ROOT / "docs/porting.md").read_text(encoding="utf-8")
    quoted = "".join(re.findall(rf"```{language}\n(.*?)```", page, re.DOTALL))
    source = "".join(path.read_text(encoding="utf-8") for path in ROOT.glob(sources))
    assert quoted
    assert lines(quoted) - lines(source) - {"..."} == set()


def lines(text):
    return {line.strip() for line in text.splitlines()}
