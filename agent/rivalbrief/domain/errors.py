"""The errors that rivalbrief raises. Messages are written for the user, and shown without a traceback."""

import logging
from typing import Literal

Fault = Literal[
    "dns", "refused", "timeout", "unauthorised", "rate-limited", "quota", "server", "rejected", "garbage"
]


class RivalbriefError(Exception):
    """An operation failed. The command exits with status 1."""

    fault: Fault | None = None
    """What went wrong with a request, if one was the cause."""


class InputError(RivalbriefError):
    """Bad input that the user can fix. The command exits with status 2.

    The message names the file, the place and the remedy.
    """


class EditConflict(InputError):
    """Somebody else changed a text between its being shown and its being corrected."""

    def __init__(self, message: str, current: str) -> None:
        super().__init__(message)
        self.current = current
        """The text as it stands."""


class ServiceError(RivalbriefError):
    """A news source or a model gave no usable answer."""

    fault: Fault
    status: int | None = None
    """The HTTP status, if the error was made from one."""

    def __init__(
        self, message: str, fault: Fault, retry_after: float | None = None, *, fatal: bool = False
    ) -> None:
        super().__init__(message)
        self.fault = fault
        self.retry_after = retry_after
        self.fatal = fatal or fault in ("unauthorised", "quota")
        """Whether every further request to this service would fail the same way."""

    @property
    def retryable(self) -> bool:
        """Whether the same request may succeed a moment later."""
        return self.fault in ("dns", "refused", "timeout", "rate-limited", "server", "garbage")


class BudgetError(RivalbriefError):
    """A cap on calls, tokens, money, search credits or time was reached."""


def explain(error: Exception) -> str:
    """Return an error's cause in words, for the brief's list of gaps.

    An unexpected error is named by its type, and its traceback goes to the debug log.
    """
    if isinstance(error, RivalbriefError):
        return str(error)
    logging.getLogger(__name__).debug("Unexpected failure", exc_info=error)
    return f"{type(error).__name__}: {error}"[:300]
