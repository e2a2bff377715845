import sys
import threading

import pytest

from worldloom import ui_priority as ui_priority_module
from worldloom.ui_priority import UiPriority


class Clock:
    """Time passes only in sleep."""

    def __init__(self):
        self.now, self.on_sleep = 100.0, lambda: None

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds
        self.on_sleep()


@pytest.fixture
def clock(monkeypatch):
    monkeypatch.setattr(ui_priority_module, "time", clock := Clock())
    usual = sys.getswitchinterval()
    yield clock
    sys.setswitchinterval(usual)


def waited_by_a_job(way, clock):
    began = clock.now
    (job := threading.Thread(target=way.yield_to_ui)).start()
    job.join()
    return clock.now - began


def late_window(clock):
    (way := UiPriority()).heartbeat()
    clock.now += 0.1
    return way


def test_nothing_waits_for_a_window_that_is_absent_or_on_time(clock):
    way = UiPriority()
    assert waited_by_a_job(way, clock) == 0
    way.heartbeat()
    clock.now += 0.03
    assert waited_by_a_job(way, clock) == 0


def test_a_job_waits_until_a_late_window_is_heard_again(clock):
    way = late_window(clock)
    clock.on_sleep = lambda: clock.now > 100.3 and way.heartbeat()
    assert waited_by_a_job(way, clock) == pytest.approx(0.2, abs=0.02)


def test_a_window_that_has_closed_holds_nothing_up_for_long(clock):
    assert waited_by_a_job(late_window(clock), clock) == pytest.approx(0.9, abs=0.02)


def test_the_window_waits_neither_for_itself_nor_for_a_job_that_waits_for_it(clock):
    way = late_window(clock)
    way.yield_to_ui()
    with way.suspended():
        waited_by_a_job(way, clock)
    assert clock.now == 100.1
    assert waited_by_a_job(way, clock) > 0
