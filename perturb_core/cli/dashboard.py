"""`perturb` with no command: start the dashboard."""

import os
from argparse import Namespace
from pathlib import Path

PACKAGE = Path(__file__).parents[1]


def serve(options: Namespace) -> int:
    from streamlit.web.cli import main as streamlit

    if options.model:
        os.environ["PERTURB_MODEL"] = str(options.model.resolve())
    flags = [f"--server.port={options.port}"] if options.port else []
    if options.no_browser:
        flags.append("--server.headless=true")
    streamlit(["run", str(_script()), *flags], prog_name="streamlit", standalone_mode=False)
    return 0


def _script() -> Path:
    """A wheel carries the dashboard inside the package. In a clone it lies beside it."""
    packaged = PACKAGE / "dashboard" / "app.py"
    return packaged if packaged.exists() else PACKAGE.parent / "app.py"
