"""Names what went wrong with a request, whichever client library made it."""

import socket
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from rivalbrief.domain.errors import Fault, ServiceError

FAULTS: dict[int, Fault] = {
    401: "unauthorised",
    402: "quota",
    403: "unauthorised",
    408: "timeout",
    429: "rate-limited",
    432: "quota",  # Tavily's plan limit
    433: "quota",  # Tavily's pay-as-you-go limit
}
MEANINGS: dict[Fault, str] = {
    "dns": "the host name does not resolve",
    "refused": "no response: the connection failed",
    "timeout": "no response in time",
    "unauthorised": "access was refused",
    "rate-limited": "too many requests",
    "quota": "the plan's limit is used up",
    "server": "server error",
    "rejected": "the request was rejected",
    "garbage": "the reply could not be read",
}


def status_error(service: str, status: int, headers: Mapping[str, str], detail: str = "") -> ServiceError:
    """The error for an HTTP answer that is no success."""
    fault = FAULTS.get(status, "server" if status >= 500 else "rejected")
    if "insufficient_quota" in detail:
        fault = "quota"
    elif status == 403 and ("moderation" in detail or "flagged" in detail):
        fault = "rejected"  # this text was refused, not the key
    said = f": {' '.join(detail.split())[:200]}" if detail and fault == "rejected" else ""
    return ServiceError(f"{service}: HTTP {status}, {MEANINGS[fault]}{said}", fault, _retry_after(headers))


def service_error(service: str, error: Exception) -> ServiceError:
    """The error for an exception out of a client library."""
    if isinstance(error, ServiceError):
        return error
    causes = list(_causes(error))
    for cause in causes:
        response = getattr(cause, "response", None)
        if isinstance(status := getattr(response, "status_code", None), int) and status >= 400:
            return status_error(service, status, getattr(response, "headers", {}), str(cause))
    said = error.args[0] if error.args else None  # some gateways answer 200 with an error in the body
    if isinstance(said, dict) and isinstance(status := said.get("code"), int) and 400 <= status < 600:
        return status_error(service, status, {}, str(said.get("message", "")))
    kinds = " ".join(kind.__name__ for cause in causes for kind in type(cause).__mro__)
    fault: Fault
    if any(isinstance(cause, socket.gaierror) for cause in causes):
        fault = "dns"
    elif any(isinstance(cause, ConnectionError) for cause in causes):
        fault = "refused"
    elif "Timeout" in kinds:
        fault = "timeout"
    elif "Connect" in kinds or "ProtocolError" in kinds:
        fault = "refused"
    else:
        return ServiceError(f"{service}: {MEANINGS['garbage']} ({type(error).__name__})", "garbage")
    return ServiceError(f"{service}: {MEANINGS[fault]}", fault)


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__


def _retry_after(headers: Mapping[str, str]) -> float | None:
    value = headers.get("retry-after", "").strip()
    if value.replace(".", "", 1).isdecimal():
        return float(value)
    try:
        return max(0.0, (parsedate_to_datetime(value) - datetime.now(UTC)).total_seconds())
    except (TypeError, ValueError):
        return None  # absent or unreadable: the usual backoff applies
