"""Builds the Cython core. The rest of the packaging is in pyproject.toml."""

import os
import shlex
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

CORE = Path("src/kfree/_core")
SHARED = "kfree._core._memoryviews"
CHECKED = os.environ.get("KFREE_BOUNDSCHECK") == "1"
# For the compiler and the linker. Unlike CXXFLAGS, they come last, so they can override -O3.
USER_FLAGS = shlex.split(os.environ.get("KFREE_FLAGS", ""))

# A fused multiply-add rounds once where the original rounds twice, so contraction stays off.
FLAGS = ["-std=c++17", "-O3", "-g0", "-ffp-contract=off", "-fno-math-errno", "-fno-wrapv"]

DIRECTIVES = {
    "language_level": 3,
    "boundscheck": CHECKED,
    "initializedcheck": CHECKED,
    "wraparound": False,
    "cdivision": True,
    "auto_pickle": False,
}

modules = [
    Extension(
        f"kfree._core.{source.parent.name}.{source.stem}",
        [str(source)],
        language="c++",
        include_dirs=[str(CORE / "base")],
        depends=[str(header) for header in CORE.glob("base/*.h")],
        extra_compile_args=FLAGS + USER_FLAGS,
        extra_link_args=USER_FLAGS,
    )
    for source in sorted(CORE.glob("*/*.pyx"))
]
modules.append(
    Extension(
        SHARED,
        [str(CORE / "_memoryviews.c")],
        extra_compile_args=["-g0", *USER_FLAGS],
        extra_link_args=USER_FLAGS,
    )
)

setup(
    ext_modules=cythonize(
        modules,
        include_path=["src"],
        # Cython does not notice a changed directive, so checked code is kept apart.
        build_dir="build/checked" if CHECKED else None,
        compiler_directives=DIRECTIVES,
        shared_utility_qualified_name=SHARED,
    ),
    options={"build_ext": {"parallel": os.cpu_count()}},
)
