"""What the commands print. A column's name cannot steer the terminal."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from perturb_core.progress import OnProgress, Progress

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def printable(text: object) -> str:
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], str(text))


def say(*lines: str) -> None:
    print(*map(printable, lines), sep="\n", flush=True)


def complain(line: str) -> None:
    print(printable(line), file=sys.stderr)


@contextmanager
def progress_bar() -> Iterator[OnProgress]:
    """On standard error, and only if that is a terminal."""
    from tqdm import tqdm

    layout = "{percentage:3.0f}% |{bar:30}| {elapsed} {desc}"
    with tqdm(total=1.0, desc="Starting", bar_format=layout, disable=None, leave=False, miniters=0) as bar:

        def report(step: Progress) -> None:
            bar.set_description_str(printable(step.message), refresh=False)
            bar.n = min(max(step.fraction, 0.0), 1.0)
            bar.update(0)

        yield report
