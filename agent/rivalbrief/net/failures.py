"""Turns a failed request into a `ServiceError` that names the cause, whichever client library made it."""

import re
import socket
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

from pydantic import BaseModel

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
RETRY_DELAY = re.compile(r"retryDelay\W+(\d+(?:\.\d+)?)s")  # Gemini gives its wait only in the body


def status_error(service: str, status: int, headers: Mapping[str, str], detail: str = "") -> ServiceError:
    """Build the error for an unsuccessful HTTP status."""
    fault = FAULTS.get(status, "server" if status >= 500 else "rejected")
    if status == 403 and ("moderation" in detail or "flagged" in detail):
        fault = "rejected"  # this text was refused, not the key
    explanation = f": {' '.join(detail.split())[:200]}" if detail and fault == "rejected" else ""
    wait = float(delay[1]) if (delay := RETRY_DELAY.search(detail)) else _retry_after(headers)
    error = ServiceError(f"{service}: HTTP {status}, {MEANINGS[fault]}{explanation}", fault, wait)
    error.status = status
    return error


def service_error(service: str, error: Exception) -> ServiceError:
    """Convert any client library's exception into a `ServiceError` that names the kind of fault."""
    if isinstance(error, ServiceError):
        return error
    causes = list(_causes(error))
    for cause in causes:
        response = getattr(cause, "response", None)
        if isinstance(status := getattr(response, "status_code", None), int) and status >= 400:
            return status_error(service, status, getattr(response, "headers", {}), str(cause))
    if body := _error_body(error):
        return _error_in_reply(service, body)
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


def error_codes(error: Exception) -> set[str]:
    """Return an exception's HTTP status, and the `code` and `type` of the error that the server sent."""
    codes = []
    for cause in _causes(error):
        body = _error_body(cause)
        status = getattr(getattr(cause, "response", None), "status_code", None)
        codes += [status, body.get("code"), body.get("type")]
    return {str(code) for code in codes if code}


def _error_body(error: BaseException) -> Mapping[str, Any]:
    """Return the JSON error that a server sent, or an empty mapping.

    SDKs keep it as `body`. LangChain raises one that comes inside a successful reply as a `ValueError`.
    """
    body = getattr(error, "body", None)
    if type(error) is ValueError and error.args:
        body = error.args[0]
        if isinstance(body, str) and not body.startswith("Unexpected response"):  # its words for no JSON
            body = {"message": body}
    body = body.model_dump() if isinstance(body, BaseModel) else body
    if not isinstance(body, dict):
        return {}
    return body["error"] if isinstance(body.get("error"), dict) else body


def _error_in_reply(service: str, body: Mapping[str, Any]) -> ServiceError:
    code, message = str(body.get("code") or ""), " ".join(str(body.get("message", "")).split())
    if code.isdecimal() and 400 <= int(code) < 600:
        return status_error(service, int(code), {}, message)
    fault: Fault = "rate-limited" if code == "rate_limit_exceeded" else "server"
    return ServiceError(f"{service}: HTTP 200, but the reply holds an error: {message[:200] or code}", fault)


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
