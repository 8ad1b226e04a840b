"""Installs the last commit as users will, each time into a clean venv, and tries it there.

wheel, sdist, git   on each Python, first plain and then with every extra
lowest              on the first Python, with the lowest versions that pyproject.toml allows
clang, portable     on the first Python, with clang and without the x86 paths

Warnings are errors, and every install must give the same results to the bit.
"""

import argparse
import os
import subprocess
import tempfile
import tomllib
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SOURCES = ["wheel", "sdist", "git"]
VARIANTS = ["lowest", "clang", "portable"]

STRICT = "-Wall -Werror"
# Optimising takes most of a build's time, so only the builds that test a compiler do it.
QUICK = {"KFREE_FLAGS": f"{STRICT} -O0"}
COMPILERS = {
    "clang": {"KFREE_FLAGS": STRICT, "CC": "clang", "CXX": "clang++"},
    "portable": {"KFREE_FLAGS": f"{STRICT} -DKFREE_PORTABLE"},
}


class Venv:
    """A new environment, whose commands run in its folder and cannot see the checkout."""

    def __init__(self, python: str, folder: Path, variables: dict[str, str]) -> None:
        subprocess.run([python, "-m", "venv", folder], check=True)
        self.folder = folder
        self.variables = os.environ | variables | {"PIP_NO_CACHE_DIR": "1"}
        self.variables.pop("PYTHONPATH", None)

    def run(self, program: str, *arguments: str | Path) -> str:
        command = [self.folder / "bin" / program, *arguments]
        return subprocess.check_output(command, cwd=self.folder, env=self.variables, text=True)

    def install(self, *arguments: str | Path) -> None:
        self.run("pip", "install", "--quiet", "--no-compile", *arguments)

    def try_out(self, part: str) -> str:
        return self.run("python", ROOT / ".ci/try_out.py", part).strip()


def archive(kind: str, python: str, checkout: Path) -> Path:
    """A wheel or an sdist, made by the standard tool."""
    tools = Venv(python, Path(tempfile.mkdtemp(dir=checkout.parent)), QUICK)
    tools.install("build")
    tools.run("python", "-m", "build", "--quiet", f"--{kind}", "--outdir", "dist", checkout)
    (made,) = (tools.folder / "dist").iterdir()
    return made


def lowest_versions() -> Iterator[str]:
    """What building needs, what running needs and the extras, each at its lower bound."""
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text())
    extras = settings["project"]["optional-dependencies"]
    lists = [settings["build-system"]["requires"], settings["project"]["dependencies"]]
    lists += [extras[name] for name in extras["all"][0].removeprefix("kfree[")[:-1].split(",")]
    return (requirement.replace(">=", "==") for entries in lists for requirement in entries)


def check(case: str, python: str, scratch: Path) -> str:
    """Returns a digest of the install's results."""
    checkout = scratch / "checkout"
    subprocess.run(["git", "clone", "--quiet", ROOT, checkout], check=True)
    venv = Venv(python, scratch / "venv", COMPILERS.get(case, QUICK))
    if case == "lowest":
        venv.install(*lowest_versions())
        venv.install("--no-build-isolation", checkout)
        venv.try_out("extras")
    elif case == "git":
        venv.install(f"git+{checkout.as_uri()}")
    else:
        venv.install(archive(case, python, checkout) if case in SOURCES else checkout)
    digest = venv.try_out("plain")
    if case in SOURCES:
        venv.try_out("no_extras")
        venv.install("kfree[all]")  # pip keeps the kfree that it has, and adds the rest
        venv.try_out("extras")
    return digest


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--pythons", nargs="+", required=True, help="the oldest first")
    cases = SOURCES + VARIANTS
    parser.add_argument("--only", nargs="+", choices=cases, default=cases)
    options = parser.parse_args()
    digests = set()
    for case in options.only:
        for python in options.pythons if case in SOURCES else options.pythons[:1]:
            with tempfile.TemporaryDirectory() as scratch:
                digest = check(case, python, Path(scratch))
            print(f"{case} on {python}: results {digest}", flush=True)
            digests.add(digest)
    if len(digests) > 1:
        raise SystemExit("The installs gave different results.")


if __name__ == "__main__":
    main()
