"""Independent searches, run through joblib on threads or on a Dask cluster."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import Any, Generic, TypeVar

import numpy as np
from joblib import Parallel, cpu_count, delayed, parallel_config

from perturb_core.errors import Cancelled, InputError, check_whole
from perturb_core.network.graphs import to_matrix
from perturb_core.network.learner import REPLICATE_EFFORT, Learner
from perturb_core.network.problem import Problem
from perturb_core.network.watch import Watch
from perturb_core.progress import OnProgress, Progress

Result = TypeVar("Result")
# Each thread has a cache of its own.
MAX_DEFAULT_THREADS = 8
CONNECT_SECONDS = 10
REFINED = ("tabu", "augmented-naive")


def relearn(learner: Learner, rng: np.random.Generator, refine: bool) -> np.ndarray:
    """One of many searches from scratch.

    Tabu search meets the same dead end on most replicates, which would make false arcs look firm.
    Refining leads out of it. Hill climbing stays plain, since it is chosen for speed.
    """
    structure = learner.learn(learner.problem.start, rng, REPLICATE_EFFORT)
    if refine and learner.problem.search.algorithm in REFINED:
        return learner.refine(structure, rng, REPLICATE_EFFORT)
    return structure


class Searches(Generic[Result]):
    """Numbered searches on one problem. Each depends on its number alone, so it can run anywhere."""

    def __init__(self, problem: Problem, count: int) -> None:
        self._blanket = problem.search.algorithm == "markov-blanket"
        if self._blanket:
            # A blanket that is cut out has false colliders and a score that favours extra members.
            problem = replace(problem, search=replace(problem.search, algorithm="order"))
        self.problem, self.count = problem, count
        self.halt = np.zeros(1, np.int64)
        self._idle: list[Learner] = []

    def search(self, number: int, learner: Learner) -> Result:
        raise NotImplementedError

    def wanted_arcs(self, problem: Problem, structure: np.ndarray) -> np.ndarray:
        """Child × parent: all the arcs, or those of the target's blanket if the user asked for that."""
        arcs = to_matrix(structure)
        return problem.blanket(arcs) if self._blanket else arcs

    def run(self, number: int) -> Result | None:
        """None if it was halted."""
        try:
            learner = self._idle.pop()
        except IndexError:
            learner = Learner(self.problem, self.halt, self.problem.search.algorithm in REFINED)
        result = self.search(number, learner)
        self._idle.append(learner)
        return None if learner.halted else result


def spread(
    searches: Searches[Result],
    message: str,
    *,
    threads: int | None,
    scheduler: Any,
    progress: OnProgress | None,
    stop: threading.Event | None,
) -> list[Result]:
    """The results in order: all of them, or after a stop the first few. `message` names one search."""
    if threads is not None:
        check_whole("The number of threads", threads, 1, 1024)
    done: list[Result] = []
    # No search starts during a progress callback, so a caller that waits there frees the processor.
    reporting = threading.Lock()

    def report(status: Progress) -> None:
        if progress:
            with reporting:
                progress(status)

    def tasks() -> Iterator[Any]:
        for number in range(searches.count):
            with reporting:
                if searches.halt[0]:
                    return
            yield delayed(Searches.run)(searches, number)

    def collect() -> None:
        with _backend(searches, threads, scheduler):
            results = Parallel(return_as="generator", batch_size=1)(tasks())
            for number, result in enumerate(results):
                if result is not None and number == len(done):
                    done.append(result)

    def status() -> Progress:
        current = min(len(done) + 1, searches.count)
        return Progress(
            (len(done) + 0.5) / (searches.count + 0.5), f"{message} {current} of {searches.count}"
        )

    with Watch(report, stop) as watch:
        searches.halt = watch.halt
        if not watch.stopped:
            watch.result(watch.submit(0, collect), status)
    if not done:
        raise Cancelled
    return done


@contextmanager
def _backend(searches: Searches[Any], threads: int | None, scheduler: Any) -> Iterator[None]:
    if scheduler is None:
        with parallel_config("threading", n_jobs=threads or min(cpu_count(), MAX_DEFAULT_THREADS)):
            yield
        return
    with ExitStack() as stack:
        client = _connect(scheduler, stack)
        if not client.nthreads():
            raise InputError("The Dask cluster has no workers. Start some, or leave `scheduler` out.")
        with parallel_config("dask", n_jobs=-1, client=client, scatter=[searches]):
            yield


def _connect(scheduler: Any, stack: ExitStack) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("`scheduler` needs Dask. Install it with: pip install 'perturb[dask]'") from None
    if isinstance(scheduler, Client):
        return scheduler
    address = getattr(scheduler, "scheduler_address", scheduler)
    if not (isinstance(address, str) and address.strip()):
        raise InputError(f"`scheduler` must be a Dask address, client or cluster, but it is {scheduler!r}.")
    try:
        return stack.enter_context(Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False))
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address!r}. Check the address, such as tcp://127.0.0.1:8786."
        ) from error
