"""The one layer that tries a request again. Every client library has its own retries turned off."""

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


# Stops asking a service that cannot answer, so that one cause does not fail hundreds of times.


OUTAGE = 8  # requests in a row that failed with all their retries


class Breaker:
    """Sends one service's requests, with retries, until a bad key, a used-up plan or an outage."""

    def __init__(self, limits: LimitSettings) -> None:
        self._limits = limits
        self._failures = 0
        self._cause: ServiceError | None = None

    def call(self, request: Callable[[], T], sleep: Callable[[float], None]) -> T:
        self.check()
        try:
            answer = with_retries(request, self._limits, sleep)
        except ServiceError as error:
            self._failures += error.fault != "rejected"
            if error.fatal or self._failures >= OUTAGE:
                self._cause = error
            raise
        self._failures = 0
        return answer

    def check(self) -> None:
        """Raise the error that stopped this service, if one has."""
        if self._cause:
            raise ServiceError(str(self._cause), self._cause.fault, retry_after=float("inf"))


# A limit on a request's whole time. Clients limit only silence, which a trickle of bytes resets.


def within(seconds: float, request: Callable[[], T]) -> T:
    """The request's answer, or `TimeoutError`. A request that is given up on keeps no process alive."""
    answer: Future[T] = Future()

    def run() -> None:
        try:
            answer.set_result(request())
        except BaseException as error:
            answer.set_exception(error)

    threading.Thread(target=copy_context().run, args=(run,), daemon=True).start()
    return answer.result(seconds)


# Keeps requests to one service under its rate limit.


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


# Does a piece of work once a run, however many threads ask for it.


class Once(Generic[T]):
    """Remembers a failure as it does a result. Work on different keys goes on side by side."""

    def __init__(self) -> None:
        self._outcomes: dict[Hashable, Future[T]] = {}
        self._lock = threading.Lock()

    def get(self, key: Hashable, work: Callable[[], T]) -> T:
        mine: Future[T] = Future()
        with self._lock:
            outcome = self._outcomes.setdefault(key, mine)
        if outcome is mine:
            try:
                mine.set_result(work())
            except BaseException as error:
                mine.set_exception(error)
        return outcome.result()
