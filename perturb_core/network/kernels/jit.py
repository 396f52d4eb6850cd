"""The ways in which a kernel is compiled."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba.extending
import numpy as np

# Kernels are in numba's dialect, which the type hints of numba and NumPy do not describe.
njit: Any = numba.njit
intrinsic: Any = numba.extending.intrinsic
i64: Any = np.int64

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


def folded(function: Callable[..., Any]) -> Any:
    """A helper that is compiled only as part of its callers.

    numba optimises a function's callees anew with it, so each level above the counting code costs a second.
    """
    return njit(inline="always", **_OPTIONS)(function)


def inlined(function: Callable[..., Any]) -> Any:
    """A helper in a hot loop, where passing its many arrays would cost more than its work."""
    return njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function)


def kernel(function: Callable[..., Any]) -> Any:
    """A function that Python calls. Its machine code is cached on disk."""
    # numba names the cache after the function, and misses a change to a helper or limit in another file.
    function.__qualname__ += f"_{_DIGEST}"
    compiled = njit(**_OPTIONS)(function)
    with suppress(RuntimeError):  # no folder is writable: compile in every process
        compiled.enable_caching()
    return compiled
