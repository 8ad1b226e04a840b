"""The ``kfree`` command, a thin layer on the public API."""

import importlib
import sys
from collections.abc import Sequence

from kfree.cli.arguments import build_parser

EXTRA_OF_MODULE = {
    "matplotlib": "plot",
    "pyarrow": "parquet",
    "python_calamine": "excel",
    "xlsxwriter": "excel",
}
# A shell reports death by a signal as 128 plus its number.
BAD_INPUT, INTERRUPTED, PIPE_CLOSED = 2, 130, 141


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    try:
        args = build_parser().parse_args(argv)
        # Loaded only now, so that `kfree --help` waits for no table library.
        importlib.import_module(f"kfree.cli.commands.{args.command}").run(args)
    except KeyboardInterrupt:
        return _fail("interrupted", INTERRUPTED)
    except BrokenPipeError:
        return PIPE_CLOSED
    except ModuleNotFoundError as error:
        module = str(error.name).partition(".")[0]
        if module not in EXTRA_OF_MODULE:
            raise
        install = f'pip install ".[{EXTRA_OF_MODULE[module]}]"'
        return _fail(f"this needs {module}; in kfree's source folder, run: {install}")
    except OSError as error:
        return _fail(
            f"{error.filename}: {error.strerror}" if error.filename is not None else str(error)
        )
    except MemoryError:
        return _fail("out of memory")
    except UnicodeError:
        return _fail("the input holds bytes that are not text; name its encoding with --encoding")
    except ValueError as error:
        return _fail(str(error))
    return 0


def _fail(message: str, status: int = BAD_INPUT) -> int:
    print("kfree:", *message.splitlines(), file=sys.stderr)
    return status
