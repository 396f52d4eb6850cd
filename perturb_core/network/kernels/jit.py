"""The two ways in which a kernel is compiled."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from numba import njit

# Without the runtime (`_nrt`), arrays are passed with no reference counting, which costs more than
# the work in the search loops. Contracting a·b + c is the only liberty taken with floats.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"contract"},
    "_nrt": False,
    "no_cfunc_wrapper": True,
}
_FOLDER = Path(__file__).parent
_SOURCES = b"".join(
    path.read_bytes() for path in [*sorted(_FOLDER.glob("*.py")), _FOLDER.parent / "limits.py"]
)
_DIGEST = hashlib.sha256(_SOURCES).hexdigest()[:12]


def helper(function: Callable[..., Any]) -> Any:
    """A function that only other kernels call."""
    return njit(no_cpython_wrapper=True, **_OPTIONS)(function)


def kernel(function: Callable[..., Any]) -> Any:
    """A function that Python calls. Its machine code is cached on disk."""
    # numba names the cache after the function, and does not notice a change to a helper or a limit in another file.
    function.__qualname__ += f"_{_DIGEST}"
    compiled = njit(**_OPTIONS)(function)
    with suppress(RuntimeError):  # no folder is writable: compile in every process
        compiled.enable_caching()
    return compiled
