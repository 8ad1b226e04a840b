"""The manual's Python examples run."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def examples_of(page):
    """The page with all but its Python blocks blanked, so that an error names the page's line."""
    pieces = re.split(r"(?ms)^```python$(.*?)^```$", page.read_text(encoding="utf-8"))
    pieces[::2] = ["\n" * prose.count("\n") for prose in pieces[::2]]
    return "".join(pieces)


PAGES = [
    page for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")] if examples_of(page).strip()
]


@pytest.mark.parametrize("page", sorted(PAGES), ids=lambda page: page.name)
def test_a_pages_examples_run_in_order(page, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    # As `python -c`, like a prompt, so that worker processes do not run the examples again.
    run = subprocess.run(
        [sys.executable, "-c", examples_of(page)],
        cwd=tmp_path,
        env=os.environ | {"MPLBACKEND": "agg"},
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stderr
