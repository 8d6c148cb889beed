"""Stops asking a service that cannot answer, so that one cause does not fail hundreds of times."""

from collections.abc import Callable
from typing import TypeVar

from rivalbrief.domain.errors import ServiceError
from rivalbrief.net.retry import with_retries
from rivalbrief.workspace.settings.limits import LimitSettings

T = TypeVar("T")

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
