"""Loads the slow libraries and compiles the kernels in the background, once for the whole server."""

import logging
import threading
from importlib import import_module

# Importing holds the interpreter, so it waits for the first page, but not for ever.
FIRST_PAGE_SECONDS = 8.0
SLOW_MODULES = ["scipy.special", "sklearn.ensemble", "perturb_core.drift"]

first_page_drawn = threading.Event()
_libraries = threading.Event()
_kernels = threading.Event()


def start() -> None:
    threading.Thread(target=_prepare, name="perturb-warm-up", daemon=True).start()


def needed(kernels: bool) -> threading.Event:
    """The event that a job waits for. Asking for it ends the wait for the first page."""
    first_page_drawn.set()
    return _kernels if kernels else _libraries


def explanation(awaited: threading.Event) -> str:
    if awaited is _kernels and _libraries.is_set():
        return "Compiling the network search for this computer: about 20 seconds, the first time only"
    return "Loading the modelling libraries"


def _prepare() -> None:
    first_page_drawn.wait(FIRST_PAGE_SECONDS)
    try:
        for name in SLOW_MODULES:
            import_module(name)
        _libraries.set()
        import_module("perturb_core.network").warm_up()
    except Exception:
        # The job that needs the broken part will fail in turn, and say so on its page.
        logging.getLogger(__name__).exception("The warm-up failed")
    finally:
        _libraries.set()
        _kernels.set()
