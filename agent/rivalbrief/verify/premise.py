"""The text that a claim is held to, and why a claim fails."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from rivalbrief.text.quantities import Quantity, find_quantities
from rivalbrief.verify.tokens import STOP, WORD, content, plain, sentences, stems, synonyms

LONGEST_QUOTE = 2_000
JUDGED_SENTENCES = 8


class Objection(NamedTuple):
    """Why a claim fails."""

    reason: str
    """Never repeats the claim, so it may be printed in a brief."""
    detail: str = ""
    """The offending words."""


class Premise:
    """The text that a claim is held to, read once."""

    def __init__(self, text: str, known: Sequence[str] = ()) -> None:
        self.text = text
        self.known = known
        """Names that a claim may use although the text does not."""

    @cached_property
    def sentences(self) -> list[tuple[str, frozenset[str]]]:
        return [(sentence, frozenset(content(sentence))) for sentence in sentences(self.text)]

    @property
    def is_short(self) -> bool:
        """A quote, which a true claim follows closely, rather than a text that it may sum up."""
        return len(self.sentences) <= 2

    @cached_property
    def vocabulary(self) -> frozenset[str]:
        return frozenset(stems(" ".join([self.text, *self.known, *self.synonyms]))).union(
            *(words for _, words in self.sentences)
        )

    @cached_property
    def synonyms(self) -> list[str]:
        return synonyms(self.text)

    @cached_property
    def quantities(self) -> list[Quantity]:
        return find_quantities(self.text)

    @cached_property
    def initials(self) -> tuple[str, str]:
        """The first letter of every word, with and without the small words."""
        words = [plain(word) for word in WORD.findall(self.text)]
        return "".join(word[:1] for word in words), "".join(word[:1] for word in words if word not in STOP)

    def closest(self, claim: str, most: int) -> list[str]:
        """A few sentences that together cover the claim's words, the closest first. Rare words weigh more."""
        wanted = set(content(claim))
        weights = {word: (1 + sum(word in words for _, words in self.sentences)) ** -0.5 for word in wanted}
        chosen: list[str] = []
        for _ in range(most):
            # Rounded, since the order of a set would otherwise decide ties.
            gains = [
                (round(sum(weights[word] for word in words & wanted), 9), -len(sentence), sentence, words)
                for sentence, words in self.sentences
                if sentence not in chosen
            ]
            if not gains:
                break
            gain, _, sentence, words = max(gains)
            if chosen and not gain:
                break
            chosen.append(sentence)
            weights |= dict.fromkeys(words & wanted, 0.0)
        return chosen

    def excerpt(self, claim: str, most: int) -> str:
        """The same sentences, in the order of the text."""
        return " ".join(sorted(self.closest(claim, most), key=self.text.find))

    def for_judge(self, claim: str) -> str:
        """The text or, if it is long, its sentences that are closest to the claim."""
        return self.text if len(self.text) <= LONGEST_QUOTE else self.excerpt(claim, JUDGED_SENTENCES)
