"""Keeps requests to one service under its rate limit."""

import threading
import time
from collections import deque
from collections.abc import Callable


class RateLimiter:
    """Lets at most `requests` start in any `seconds`, across threads."""

    def __init__(
        self,
        requests: int,
        seconds: float,
        clock: Callable[[], float] = time.monotonic,
        sleep: Callable[[float], None] = time.sleep,
    ) -> None:
        self._seconds = seconds
        self._clock = clock
        self._sleep = sleep
        self._starts: deque[float] = deque(maxlen=requests)
        self._held_until = float("-inf")
        self._queue = threading.Lock()

    def wait(self) -> None:
        """Returns when the next request may start."""
        with self._queue:
            while (delay := self._next_start() - self._clock()) > 0:
                self._sleep(delay)
            self._starts.append(self._clock())

    def hold(self, seconds: float) -> None:
        """Keeps every thread back, after the service asked one of them to wait."""
        self._held_until = max(self._held_until, self._clock() + seconds)

    def _next_start(self) -> float:
        full = len(self._starts) == self._starts.maxlen
        return max(self._held_until, self._starts[0] + self._seconds) if full else self._held_until
