"""The team's own corrections to a brief."""

from datetime import date
from typing import Literal, Self

from pydantic import ConfigDict, model_validator

from rivalbrief.domain.base import Frozen
from rivalbrief.domain.news import EventType

Action = Literal["drop", "restore", "pin", "retype", "reword", "merge", "add"]

NEEDS = {"retype": "type", "reword": "text", "merge": "into"}


class Edit(Frozen):
    """One action on one move. `restore` undoes every earlier action on it, except that it was added."""

    model_config = ConfigDict(extra="forbid")

    brief: date
    action: Action
    id: str
    competitor: str
    headline: str = ""
    """As it stood before any edit."""
    urls: tuple[str, ...] = ()
    """Those of its articles, by which a dossier or an external brief finds the same move."""
    rivals: tuple[str, ...] = ()
    """The other rivals in its deal, under which a drop takes it out too."""
    type: EventType | None = None
    text: str = ""
    into: str = ""
    """The id of the move that it is merged into."""

    def is_undone_with(self, move: str) -> bool:
        return move in (self.id, self.into) and self.action != "add"

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if (needed := NEEDS.get(self.action)) and not getattr(self, needed):
            raise ValueError(f"{self.action} needs `{needed}`")
        return self
