"""Decides whether an article is about a company: not a namesake, and more than a passing mention."""

import re
from collections import defaultdict
from collections.abc import Sequence

from rivalbrief.domain.news import Document
from rivalbrief.domain.scope import Competitor
from rivalbrief.models.protocols import Embedder
from rivalbrief.search.identity.mentions import Mention, find_mentions, name_pattern
from rivalbrief.search.identity.namesakes import is_vouched_for, namesake
from rivalbrief.search.identity.subject import stale_dateline, telling_mentions
from rivalbrief.text.names import name_key, spellings

OPENING = 1_000  # characters in which an `exclude` phrase rules out the whole article


class Identity:
    """Safe to call from many threads."""

    def __init__(self, embedder: Embedder | None, watchlist: Sequence[Competitor]) -> None:
        self._embedder = embedder
        self._names: dict[str, list[tuple[str, Competitor]]] = defaultdict(list)  # by each of their words
        for competitor in watchlist:
            for name in (each.text for each in spellings(competitor) if each.listed):
                for word in set(name_key(name).split()):
                    self._names[word].append((name, competitor))

    def objection(self, competitor: Competitor, document: Document) -> str | None:
        """Why the document is no news of the company, worded so that a user can fix the row, or None."""
        if written := stale_dateline(document):
            return f"is a copy of an old story: its text is datelined {written}"
        if document.owner == competitor.name:
            return None
        mentions = find_mentions(competitor, document)
        if not mentions:
            return f"does not name {competitor.name}; if it goes by another name here, add that to aliases"
        vouched = is_vouched_for(competitor, document, mentions)
        if not vouched and (phrase := _excluded(competitor, document.content[:OPENING])):
            return f'holds "{phrase}", which the row lists under exclude'
        for other in (*competitor.exclude, *self._longer_names(competitor)):
            mentions = tuple(each for each in mentions if not _inside(each, other, document.content))
            if not any(each.spelling.standalone for each in mentions):
                return f'is about "{other}", which the watchlist keeps apart from {competitor.name}'
        telling = telling_mentions(mentions, document)
        if not telling:
            return _in_passing(mentions[0])
        return None if vouched else namesake(competitor, document, mentions, telling, self._embedder)

    def _longer_names(self, competitor: Competitor) -> list[str]:
        """The names of other watched companies that hold one of this company's."""
        own = spellings(competitor)
        listed = {name_key(each.text) for each in own if each.listed}
        return [
            name
            for spelling in own
            for name, owner in self._names.get(name_key(spelling.text).partition(" ")[0], ())
            if owner.name != competitor.name
            and name_pattern(spelling.text).search(name)
            and name_key(name) not in listed
        ]


def _excluded(competitor: Competitor, text: str) -> str | None:
    return next((each for each in competitor.exclude if name_pattern(each).search(text)), None)


def _inside(mention: Mention, name: str, content: str) -> bool:
    """Whether a mention is part of another name."""
    around = name_pattern(name).finditer(content, max(0, mention.start - 80), mention.end + 80)
    return len(name) >= len(mention.spelling.text) and any(
        at.start() <= mention.start < at.end() for at in around
    )


def _in_passing(mention: Mention) -> str:
    before = re.findall(r"\S+\s*", mention.context.before)[-4:]
    after = re.findall(r"\s*\S+", mention.context.after)[:3]
    words = "".join([*before, mention.written, *after])
    if mention.place == "boilerplate":
        return f'names the company only after the story has ended: "{words}"'
    if mention.role == "compound":
        return f'has the name only within a longer one: "{words}"; if that is the company, add it to aliases'
    return f'mentions the company only in passing: "{words}"'
