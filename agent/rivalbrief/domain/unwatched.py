"""What lies beyond the watchlist: companies that look like rivals, and stories that name none."""

from typing import Literal

from rivalbrief.domain.news import Event, Evidence
from rivalbrief.domain.scope import Frozen


class Reason(Frozen):
    """One reason to think that a company is a rival."""

    kind: Literal["deals", "notes", "beside", "news"]
    """Our deals or notes name it, an article sets it beside us or a rival, or its news fits our market."""
    text: str
    """The reason in words. Code writes it."""
    evidence: Evidence | None = None
    """The quote, if the reason rests on an article."""
    paths: tuple[str, ...] = ()
    """The team's files that it rests on."""

    @property
    def addresses(self) -> tuple[str, ...]:
        """The article's address, or the files' paths."""
        return (self.evidence.url,) if self.evidence else self.paths

    def __str__(self) -> str:
        return f"{self.text} “{' '.join(self.evidence.quote.split())}”" if self.evidence else self.text


class Suggestion(Frozen):
    """A company that is not on the watchlist and looks like a rival."""

    id: str
    """The id by which `rivalbrief edit` refers to it. It differs from brief to brief."""
    name: str
    """Its name, as the sources write it."""
    score: float
    """How strong the reasons are, from 0 to 1."""
    reasons: tuple[Reason, ...]
    """The reasons, the strongest kind first."""
    lost: int = 0
    """How many deals we lost to it in the past year."""

    @property
    def urls(self) -> list[str]:
        """The addresses of the articles, and the paths of the team's files, that its reasons cite."""
        return list(dict.fromkeys(address for reason in self.reasons for address in reason.addresses))


class MarketStory(Frozen):
    """A checked story that is no watched rival's move: it touches our priorities, or its article names us."""

    event: Event
    """The story. Its `competitor` is whoever it is about."""
    names_us: Evidence | None = None
    """The sentence that names us."""

    @property
    def id(self) -> str:
        """The id by which `rivalbrief edit` refers to it."""
        return self.event.id

    @property
    def quotes(self) -> tuple[Evidence, ...]:
        """All that it quotes."""
        return (*self.event.quotes, self.names_us) if self.names_us else self.event.quotes
