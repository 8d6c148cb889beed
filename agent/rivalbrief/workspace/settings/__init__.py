"""The base class and the field types that the tables of `rivalbrief.toml` share."""

from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict


def _checked_address(address: str) -> str:
    try:
        parts = urlsplit(address)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if address and not (valid and address.isprintable() and " " not in address):
        raise ValueError("write a whole address, such as https://example.com/v1 or http://localhost:8000")
    return address


Address = Annotated[str, AfterValidator(_checked_address)]


def _checked_encoding(name: str) -> str:
    try:
        "a".encode(name)
    except LookupError:
        raise ValueError(f'"{name}" is not an encoding: try "utf-8" or "cp1252"') from None
    return name


Encoding = Annotated[str, AfterValidator(_checked_encoding)]


class Section(BaseModel):
    """The base of every settings table. It refuses unknown keys.

    A field's docstring becomes its entry in `docs/settings.md`.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True)
