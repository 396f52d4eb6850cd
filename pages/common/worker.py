"""Work on a background thread. Heavy work takes turns, so that the pages stay quick for everyone."""

import logging
import os
import threading
import time
from collections import deque
from collections.abc import Callable
from typing import Any

from perturb_core.errors import Cancelled, InputError
from perturb_core.progress import OnProgress, Progress

Work = Callable[[OnProgress, threading.Event], Any]

QUICK_SECONDS = 1.5
TURN_SECONDS = 3.0


class Queue:
    """First come, first served: the first `places` workers in the line may run."""

    def __init__(self, places: int) -> None:
        self._places = places
        self._line: deque[object] = deque()
        self._moved = threading.Condition()

    def join(self, worker: object, stop: threading.Event) -> None:
        """Go to the back of the line, and wait for a place or for `stop`."""
        with self._moved:
            self.leave(worker)
            self._line.append(worker)
            while self.is_waiting(worker) and not stop.is_set():
                self._moved.wait(0.1)

    def leave(self, worker: object) -> None:
        with self._moved:
            if worker in self._line:
                self._line.remove(worker)
                self._moved.notify_all()

    def is_waiting(self, worker: object) -> bool:
        with self._moved:
            return worker in self._line and self._line.index(worker) >= self._places


# One job uses two cores well.
HEAVY_JOBS = Queue(max(1, (os.cpu_count() or 2) // 2))


class Worker:
    """Runs `work(progress, stop)` once `ready` is set. The fields may be read from any thread."""

    def __init__(
        self, work: Work, settings: Any, ready: threading.Event, heavy: bool, queue: Queue = HEAVY_JOBS
    ) -> None:
        self.settings = settings
        self.ready = ready
        self.stop = threading.Event()
        self.done = threading.Event()
        self.progress = Progress(0.0, "Starting")
        self.result: Any = None
        self.error: str | None = None
        self.seconds = 0.0
        """Time spent working, without the waits."""
        self._queue = queue
        self._turn = threading.Lock()
        self._turn_ends = QUICK_SECONDS
        self._clock = 0.0
        threading.Thread(target=self._run, args=(work, heavy), name="perturb-job", daemon=True).start()

    @property
    def queued(self) -> bool:
        return self._queue.is_waiting(self)

    def _run(self, work: Work, heavy: bool) -> None:
        try:
            while not (self.ready.wait(0.1) or self.stop.is_set()):
                pass
            self._clock = time.monotonic()
            if heavy:
                self._wait_for_turn()
            if not self.stop.is_set():
                self.result = work(self._report, self.stop)
        except Cancelled:
            pass
        except InputError as error:
            self.error = str(error)
        except MemoryError:
            self.error = "There is not enough memory for this. Use fewer rows or columns."
        except Exception as error:
            logging.getLogger(__name__).exception("A job failed")
            self.error = (
                f"Perturb failed unexpectedly ({type(error).__name__}). The server's log has details."
            )
        finally:
            self._tick()
            self._queue.leave(self)
            self.done.set()

    def _report(self, progress: Progress) -> None:
        partial = self.progress.partial if progress.partial is None else progress.partial
        self.progress = Progress(progress.fraction, progress.message, partial)
        with self._turn:
            self._tick()
            if self.seconds > self._turn_ends:
                self._wait_for_turn()

    def _tick(self) -> None:
        now = time.monotonic()
        self.seconds += now - self._clock
        self._clock = now

    def _wait_for_turn(self) -> None:
        self._queue.join(self, self.stop)
        self._clock = time.monotonic()
        self._turn_ends = self.seconds + TURN_SECONDS
