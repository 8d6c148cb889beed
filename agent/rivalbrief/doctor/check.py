"""One line of the doctor's report, and the advice that goes with a fault."""

from typing import Literal
from urllib.parse import urlsplit

from rivalbrief.domain.base import Frozen
from rivalbrief.domain.errors import Fault

Stage = Literal["configured", "reached", "authorised", "returned", "read back"]

STAGES: dict[Fault | None, Stage] = {
    "unauthorised": "reached",
    "server": "reached",
    "rejected": "reached",
    "garbage": "reached",
    "rate-limited": "authorised",
    "quota": "authorised",
}
HINTS: dict[Fault | None, str] = {
    "dns": "Check the host name's spelling, and this machine's DNS.",
    "refused": "Check that the server is running, and the port.",
    "timeout": "Check the firewall and any proxy, or raise timeout_seconds.",
    "unauthorised": "The server answered but refused the key. Check the key.",
    "quota": "Raise the plan's limit, or wait for it to renew.",
    "rate-limited": "Try again in a minute.",
    "rejected": "Check the address's path and, for a model, its name.",
    "garbage": "Check that the address is the API's and, for a model, that it can call tools.",
}
CONTAINER_HINTS = {
    "localhost": "In a container, localhost is the container itself; the host is host.docker.internal.",
    "host.docker.internal": "That name exists only in Docker; on Linux it needs "
    "--add-host=host.docker.internal:host-gateway. Outside a container, use localhost.",
}


class Check(Frozen):
    name: str
    status: Literal["ok", "warning", "failed"]
    detail: str
    address: str = ""
    setting: str = ""
    """Where the address came from."""
    stage: Stage | None = None
    """The last stage reached."""
    fault: Fault | None = None
    hint: str = ""


def failed(name: str, detail: str, fault: Fault | None, address: str, setting: str) -> Check:
    stage = STAGES.get(fault, "configured")
    host = urlsplit(address.split(" ")[0]).hostname
    hints = [HINTS.get(fault, "") if host or stage != "configured" else ""]
    if fault and host and stage == "configured":
        hints.append(CONTAINER_HINTS.get("localhost" if host in ("127.0.0.1", "::1") else host, ""))
    where = {"address": address, "setting": setting, "hint": " ".join(hints).strip()}
    return Check(name=name, status="failed", detail=detail, stage=stage, fault=fault, **where)
