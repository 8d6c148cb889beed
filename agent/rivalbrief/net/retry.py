"""Controls when requests are sent: retries, a circuit breaker, deadlines, rate limits and one-time work.

This is the only layer that tries a request again. Every client library has its own retries turned off.
"""

import threading
import time
from collections import deque
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from contextvars import copy_context
from typing import Generic, TypeVar

from tenacity import RetryCallState, Retrying, retry_if_exception, stop_after_attempt, wait_exponential_jitter

from rivalbrief.domain.errors import ServiceError
from rivalbrief.workspace.settings.research import LimitSettings

T = TypeVar("T")

LONGEST_WAIT = 300.0  # seconds; a server that asks for more is reported as a gap
OUTAGE = 8  # requests in a row that failed with all their retries


def with_retries(
    request: Callable[[], T], limits: LimitSettings, sleep: Callable[[float], None] = time.sleep
) -> T:
    """Repeat a request that raises a retryable `ServiceError`, honouring Retry-After."""
    backoff = wait_exponential_jitter(limits.backoff_seconds, max=60, jitter=limits.backoff_seconds / 2)

    def wait(state: RetryCallState) -> float:
        error = state.outcome.exception() if state.outcome else None
        asked = error.retry_after if isinstance(error, ServiceError) else None
        return backoff(state) if asked is None else asked

    retrying = Retrying(
        retry=retry_if_exception(_worth_repeating),
        stop=stop_after_attempt(limits.attempts),
        wait=wait,
        sleep=sleep,
        reraise=True,
    )
    return retrying(request)


def _worth_repeating(error: BaseException) -> bool:
    return isinstance(error, ServiceError) and error.retryable and (error.retry_after or 0) <= LONGEST_WAIT


class Breaker:
    """Stops calling a service after a bad key, a used-up plan or an outage.

    One cause then fails once, and not hundreds of times.
    """

    def __init__(self, limits: LimitSettings) -> None:
        self._limits = limits
        self._failures = 0
        self._cause: ServiceError | None = None
        self._held_until = float("-inf")

    def call(self, request: Callable[[], T], sleep: Callable[[float], None]) -> T:
        """Send a request with retries, unless the service has been stopped."""
        self.check()
        try:
            answer = with_retries(request, self._limits, sleep)
        except ServiceError as error:
            if error.fault != "rejected":
                self._failures += 1
            if error.fatal or self._failures >= OUTAGE:
                self._cause = error
            raise
        self._failures = 0
        return answer

    def hold(self, error: ServiceError) -> None:
        """Note the wait that a rate limit asks for, which applies to every thread."""
        if error.fault == "rate-limited" and error.retry_after and _worth_repeating(error):
            self._held_until = max(self._held_until, time.monotonic() + error.retry_after)

    def wait(self, sleep: Callable[[float], None]) -> None:
        """Sleep through what is left of the wait that `hold` noted."""
        if (seconds := self._held_until - time.monotonic()) > 0:
            sleep(seconds)

    def check(self) -> None:
        """Raise the error that stopped this service, if one has."""
        if self._cause:
            raise ServiceError(str(self._cause), self._cause.fault, retry_after=float("inf"))


def within(seconds: float, request: Callable[[], T]) -> T:
    """Run a request, and raise `TimeoutError` if it takes longer than `seconds` in all.

    Clients limit only silence, which a trickle of bytes resets. An abandoned request keeps no process alive.
    """
    answer: Future[T] = Future()

    def run() -> None:
        try:
            answer.set_result(request())
        except BaseException as error:
            answer.set_exception(error)

    threading.Thread(target=copy_context().run, args=(run,), daemon=True).start()
    return answer.result(seconds)


class RateLimiter:
    """Lets at most `requests` start in any `seconds`, across threads."""

    def __init__(self, requests: int, seconds: float) -> None:
        self._seconds = seconds
        self._starts: deque[float] = deque(maxlen=requests)
        self._held_until = float("-inf")
        self._queue = threading.Lock()

    def wait(self) -> None:
        """Block until the next request may start."""
        with self._queue:
            while (delay := self._next_start() - time.monotonic()) > 0:
                time.sleep(delay)
            self._starts.append(time.monotonic())

    def hold(self, seconds: float) -> None:
        """Delay every thread's next request, after the service asked one of them to wait."""
        self._held_until = max(self._held_until, time.monotonic() + seconds)

    def _next_start(self) -> float:
        full = len(self._starts) == self._starts.maxlen
        return max(self._held_until, self._starts[0] + self._seconds) if full else self._held_until


class Once(Generic[T]):
    """Does the work for each key once, however many threads ask. Different keys run side by side."""

    def __init__(self) -> None:
        self._outcomes: dict[Hashable, Future[T]] = {}
        self._lock = threading.Lock()

    def get(self, key: Hashable, work: Callable[[], T]) -> T:
        """Return the result of `work` for this key, running it only the first time. A failure is kept too."""
        mine: Future[T] = Future()
        with self._lock:
            outcome = self._outcomes.setdefault(key, mine)
        if outcome is mine:
            try:
                mine.set_result(work())
            except BaseException as error:
                mine.set_exception(error)
        return outcome.result()
