"""Loads the libraries and compiles the kernels in the background, once for the whole server."""

import logging
import threading
from functools import cache
from importlib import import_module

# Importing holds the interpreter, so the slow part waits for the first page, but not for ever.
FIRST_PAGE_SECONDS = 8.0
# The browser then needs the processor to load its chart library, unless its first chart needs a model.
FIRST_PAINT_SECONDS = 1.0
# It gets longer if no job is waiting.
SPARE_SECONDS = 1.0

first_page_drawn = threading.Event()
server_ending = threading.Event()
_job_waiting = threading.Event()
_model_wanted = threading.Event()
_pages = threading.Event()
_libraries = threading.Event()
_kernels = threading.Event()


@cache
def start() -> None:
    threading.Thread(target=_prepare, name="perturb-warm-up", daemon=True).start()


def wait_for_pages() -> None:
    """The frame and the opening example load while the browser loads its own code."""
    start()
    _pages.wait()


def needed(kernels: bool) -> threading.Event:
    """The event that a job waits for. Asking for it ends the wait for the first page."""
    first_page_drawn.set()
    _job_waiting.set()
    if not kernels:
        _model_wanted.set()
    return _kernels if kernels else _libraries


def explanation(awaited: threading.Event) -> str:
    if awaited is _kernels and _libraries.is_set():
        return "Compiling the network search for this computer: about 20 seconds, the first time only"
    return "Loading the modelling libraries"


def _prepare() -> None:
    try:
        import_module("pages.common.frame")
        import_module("pages.common.state").opening_example()
        _pages.set()
        first_page_drawn.wait(FIRST_PAGE_SECONDS)
        _model_wanted.wait(FIRST_PAINT_SECONDS)
        _job_waiting.wait(SPARE_SECONDS)
        import_module("scipy.special")
        import_module("sklearn.ensemble")
        _libraries.set()
        import_module("perturb_core.network").warm_up()
    except Exception:
        # The page or job that needs the broken part will fail in turn, and say so. Ctrl-C is no fault.
        if not server_ending.is_set():
            logging.getLogger(__name__).exception("The warm-up failed")
    finally:
        for stage in (_pages, _libraries, _kernels):
            stage.set()
