"""Finds every watched company that a text may be about, in one pass whatever the length of the watchlist."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable

from rivalbrief.domain.scope import Competitor
from rivalbrief.sources.articles import Article
from rivalbrief.text.markup import UNSPACED, without_markup
from rivalbrief.text.names import name_forms

SEPARATORS = bytes(byte if chr(byte).isalnum() or byte > 127 else 32 for byte in range(256))
NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
SILENT = re.compile("[\u0300-\u036f\xad\u200b]")  # accents, soft hyphens and zero-width spaces
UNSPACED_CHARACTER = re.compile(f"[{UNSPACED}\uac00-\ud7af]")  # Korean joins particles to a name


def words(text: str) -> list[str]:
    """Without case, accents or punctuation. Where a script has no spaces, each character is a word."""
    text = NOT_ASCII.sub(_fold, text)
    return text.lower().encode().translate(SEPARATORS).decode().split()


def _fold(found: re.Match[str]) -> str:
    bare = SILENT.sub("", unicodedata.normalize("NFKD", re.sub(r"[™℠]", " ", found[0]).casefold()))
    letters = re.sub(r"\W", " ", unicodedata.normalize("NFC", bare))
    return UNSPACED_CHARACTER.sub(r" \g<0> ", letters)


class Mentions:
    """Generous on purpose: the search's identity check decides whether a match is the company."""

    def __init__(self, competitors: Iterable[Competitor]) -> None:
        self._phrases: dict[str, list[tuple[str, str]]] = defaultdict(list)
        self._tickers: dict[str, list[tuple[re.Pattern[str], str]]] = defaultdict(list)
        for competitor in competitors:
            for form in (*name_forms(competitor), competitor.domain):
                if parts := words(form):
                    self._phrases[max(parts, key=len)].append((f" {' '.join(parts)} ", competitor.name))
            symbol = competitor.ticker.rpartition(":")[2].strip().upper()
            if parts := words(symbol):
                lead = r"(?:[:$(] ?)" if len(symbol) <= 2 else r"(?<![A-Za-z\d])"  # "A" and "IT" are words
                pattern = re.compile(rf"{lead}{re.escape(symbol)}(?![A-Za-z\d])")
                self._tickers[parts[0]].append((pattern, competitor.name))

    def names_in(self, article: Article) -> set[str]:
        """The competitors whose name, ticker or domain it holds, and the one whose newsroom it came from.

        What a newsroom announces is its owner's doing, so it counts for another only if the title names them.
        """
        text = article.title if article.owner else f"{article.title}\n{article.text}"
        text = text if article.plain else without_markup(text)
        host = article.url.partition("://")[2].partition("/")[0]
        found = words(f"{text} {host}")
        distinct, joined = set(found), f" {' '.join(found)} "
        names = {article.owner} if article.owner else set()
        for word in distinct & self._phrases.keys():
            names.update(name for phrase, name in self._phrases[word] if phrase in joined)
        for word in distinct & self._tickers.keys():
            names.update(name for pattern, name in self._tickers[word] if pattern.search(text))
        return names
