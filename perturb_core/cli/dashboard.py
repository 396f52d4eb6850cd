"""`perturb` with no command: start the dashboard."""

import os
from argparse import Namespace
from contextlib import suppress
from pathlib import Path

import click
from streamlit.web.cli import main as streamlit

from perturb_core.errors import InputError, check_whole

PACKAGE = Path(__file__).parents[1]


def serve(options: Namespace) -> str:
    flags = ["--server.headless=true"] if options.no_browser else []
    if options.port is not None:
        check_whole("The port", options.port, 1, 65535)
        flags.append(f"--server.port={options.port}")
    if model := options.served_model:
        if not model.is_file():
            raise InputError(f"There is no model file at {model}. Check the path.")
        os.environ["PERTURB_MODEL"] = str(model.resolve())
    # Ctrl-C is how a server ends.
    with suppress(click.Abort):
        streamlit(["run", str(_script()), *flags], prog_name="streamlit", standalone_mode=False)
    return "done"


def _script() -> Path:
    """A wheel carries the dashboard inside the package. In a clone it lies beside it."""
    packaged = PACKAGE / "dashboard" / "app.py"
    return packaged if packaged.exists() else PACKAGE.parent / "app.py"
