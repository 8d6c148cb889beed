"""The ways in which a company's name is written."""

import re
import unicodedata

from rivalbrief.domain.scope import Competitor

LEGAL = (
    "inc|incorporated|corp|corporation|co|company|cos|ltd|limited|llc|llp|lp|plc|pbc|ag|se|sa|sas|spa|srl|"
    "nv|bv|ab|asa|as|oy|oyj|gmbh|kg|kgaa|kk|pte|pty|pvt|bhd"
)
LEGAL_TAIL = re.compile(rf"(?:(?: and)? (?:{LEGAL}))+$")


def name_key(name: str) -> str:
    """A name without case, punctuation or legal suffix, for comparing whole names."""
    plain = "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    plain = re.sub(r"(?<=\b\w)[./](?=\w\b)|['’]", "", plain.casefold()).replace("&", " and ")
    return LEGAL_TAIL.sub("", " ".join(re.findall(r"[^\W_]+\+*", plain)).removeprefix("the "))


def name_forms(competitor: Competitor) -> tuple[str, ...]:
    """Phrases of which an article about the company holds at least one. Generous: identity decides later."""
    names = (" ".join(re.findall(r"\w+", name.casefold())) for name in (competitor.name, *competitor.aliases))
    return tuple(dict.fromkeys(LEGAL_TAIL.sub("", name) for name in names if name))
