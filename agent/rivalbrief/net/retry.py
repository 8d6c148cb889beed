"""The one layer that tries a request again. Every client library has its own retries turned off."""

import time
from collections.abc import Callable
from typing import TypeVar

from tenacity import RetryCallState, Retrying, retry_if_exception, stop_after_attempt, wait_exponential_jitter

from rivalbrief.domain.errors import ServiceError
from rivalbrief.workspace.settings.limits import LimitSettings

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
