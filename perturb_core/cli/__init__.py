"""The `perturb` command."""

import atexit
import gc
import os
import sys
from collections.abc import Sequence

from perturb_core.cli.parser import make_parser
from perturb_core.cli.terminal import complain
from perturb_core.errors import InputError

EXIT_STATUS = {"done": 0, "pass": 0, "match": 0, "fail": 1, "mismatch": 1, "bad input": 2, "inconclusive": 3}
# What a shell reports for Ctrl-C and for a closed pipe.
INTERRUPTED, PIPE_CLOSED = 130, 141


def main(arguments: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        # A console's code page may lack σ or a column's name.
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    options = make_parser().parse_args(arguments)
    try:
        # Imported late, so that --help does not wait for pandas.
        if options.command is None:
            from perturb_core.cli.dashboard import serve as command
        else:
            _collect_seldom()
            from perturb_core.cli.commands import run as command
        return EXIT_STATUS[command(options)]
    except InputError as error:
        complain(f"perturb: {error}")
    except MemoryError:
        complain("perturb: There is not enough memory for this. Use fewer rows or columns.")
    except KeyboardInterrupt:
        complain("perturb: Interrupted.")
        return INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return PIPE_CLOSED
    return EXIT_STATUS["bad input"]


def _collect_seldom() -> None:
    """Scanning the libraries for garbage, on loading and at exit, is up to a third of a short command."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
