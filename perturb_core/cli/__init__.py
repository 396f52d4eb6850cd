"""The `perturb` command."""

from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path

from perturb_core.cli.dashboard import serve


def main(arguments: Sequence[str] | None = None) -> int:
    parser = ArgumentParser(prog="perturb", description="Open the dashboard.")
    parser.add_argument("--model", type=Path)
    parser.add_argument("--port", type=int)
    parser.add_argument("--no-browser", action="store_true")
    return serve(parser.parse_args(arguments))
