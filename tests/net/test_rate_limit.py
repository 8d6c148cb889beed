import pytest

from rivalbrief.net import retry
from rivalbrief.net.retry import RateLimiter


class Clock:
    now = 0.0

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds


@pytest.fixture
def clock(monkeypatch):
    clock = Clock()
    monkeypatch.setattr(retry, "time", clock)
    return clock


def starts(limiter, clock, count):
    return [limiter.wait() or clock.now for _ in range(count)]


def test_a_burst_passes_and_the_rest_waits(clock):
    assert starts(RateLimiter(3, 60), clock, 7) == [0, 0, 0, 60, 60, 60, 120]


def test_a_hold_keeps_everyone_back(clock):
    limiter = RateLimiter(100, 60)
    limiter.hold(7)
    limiter.hold(2)
    assert starts(limiter, clock, 2) == [7, 7]
