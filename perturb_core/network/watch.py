"""Searches run on other threads, so that the caller's can report progress and pass a stop on."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import replace
from typing import Any, Self, TypeVar

import numpy as np

from perturb_core.progress import OnProgress, Progress

Result = TypeVar("Result")
_POLL_SECONDS = 0.1


class Watch:
    def __init__(
        self, progress: OnProgress | None, stop: threading.Event | None, lanes: int = 1, start: float = 0.0
    ) -> None:
        """Reports are fitted between `start` and 1."""
        self.halt = np.zeros(1, np.int64)
        self._progress, self._stop, self._start = progress, stop, start
        self._lanes = [ThreadPoolExecutor(1, "perturb-search") for _ in range(lanes)]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.halt[0] = 1
        for lane in self._lanes:
            lane.shutdown(cancel_futures=True)

    @property
    def stopped(self) -> bool:
        if self._stop is not None and self._stop.is_set():
            self.halt[0] = 1
        return bool(self.halt[0])

    def submit(self, lane: int, work: Callable[..., Result], *arguments: Any) -> Future[Result]:
        """A lane does its work in the order given."""
        return self._lanes[lane].submit(work, *arguments)

    def report(self, status: Callable[[], Progress]) -> None:
        if self._progress:
            report = status()
            self._progress(replace(report, fraction=1 - (1 - self._start) * (1 - report.fraction)))

    def result(self, future: Future[Result], status: Callable[[], Progress]) -> Result:
        while not self.stopped and not wait([future], _POLL_SECONDS).done:
            self.report(status)
        return future.result()
