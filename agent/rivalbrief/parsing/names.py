"""The ways in which a company's name is written."""

import re

from rivalbrief.domain.scope import Competitor


def name_key(name: str) -> str:
    """A name without case, punctuation or legal suffix, for comparing whole names."""
    return re.sub(r"\s+(inc|corp|ltd|llc)$", "", " ".join(re.findall(r"\w+", name.casefold())))


def name_forms(competitor: Competitor) -> tuple[str, ...]:
    """Phrases of which an article about the company holds at least one. Generous: identity decides later."""
    return tuple(dict.fromkeys(map(name_key, (competitor.name, *competitor.aliases))))
