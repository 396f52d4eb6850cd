import threading

import pytest

from pages.common import worker
from pages.common.worker import Queue, Worker
from perturb_core.progress import Progress
from tests.browser.driver import eventually


@pytest.fixture
def start():
    """Starts workers that share a queue with one place, and stops them afterwards."""
    queue, ready, started = Queue(1), threading.Event(), []
    ready.set()

    def begin(work, heavy=True):
        started.append(Worker(work, None, ready, heavy, queue))
        return started[-1]

    yield begin
    for one in started:
        one.stop.set()


def endless(progress, stop):
    while not stop.wait(0.005):
        progress(Progress(0.5, "Working"))


def test_heavy_jobs_queue_while_quick_ones_go_ahead(start, monkeypatch):
    monkeypatch.setattr(worker, "TURN_SECONDS", 1000)
    first = start(endless)
    assert eventually(lambda: first.progress.message == "Working")
    second, given_up = start(lambda progress, stop: "second"), start(lambda progress, stop: "never")
    quick = start(lambda progress, stop: "quick", heavy=False)
    assert quick.done.wait(30)
    assert eventually(lambda: second.queued and given_up.queued)
    given_up.stop.set()
    assert given_up.done.wait(30)
    first.stop.set()
    assert second.done.wait(30)
    assert (quick.result, second.result, given_up.result) == ("quick", "second", None)


def test_a_long_job_takes_turns_with_a_later_one(start, monkeypatch):
    monkeypatch.setattr(worker, "TURN_SECONDS", 0.02)
    first = start(endless)
    assert eventually(lambda: first.progress.message == "Working")
    second = start(lambda progress, stop: eventually(lambda: first.queued))
    assert second.done.wait(30)
    assert second.result
    assert eventually(lambda: not first.queued and not first.done.is_set())


def test_a_crash_frees_its_place_and_shows_no_data(start):
    crashed = start(lambda progress, stop: {}["a private cell"])
    assert crashed.done.wait(30)
    assert "KeyError" in crashed.error
    assert "private" not in crashed.error
    assert start(lambda progress, stop: None).done.wait(30)
