"""The base of every table in `rivalbrief.toml`."""

from pydantic import BaseModel, ConfigDict


class Section(BaseModel):
    """Refuses unknown keys. A field's docstring becomes its entry in `docs/settings.md`."""

    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True)
