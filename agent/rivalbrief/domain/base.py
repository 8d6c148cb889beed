"""What every domain type is built from."""

import hashlib

from pydantic import BaseModel, ConfigDict


class Frozen(BaseModel):
    """An immutable value that goes to JSON and back unchanged."""

    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True, defer_build=True)


def digest(*parts: object) -> str:
    """A short name for some content, the same on every machine."""
    joined = "\x1f".join(map(str, parts))
    return hashlib.sha256(joined.encode("utf-8", "surrogatepass")).hexdigest()[:16]
