"""Text without the differences that a reader cannot see, and the way back to the original's offsets."""

import unicodedata
from bisect import bisect_right
from functools import cached_property
from itertools import accumulate

LOOKALIKES = dict.fromkeys('"‘’‚‛“”„‟«»‹›′″`´ʼ', "'") | dict.fromkeys("‐‑‒–—―−", "-")


class FoldingTable(dict[int, str]):
    """For `str.translate`: what each character folds to, worked out on first sight."""

    def __init__(self, keep_spaces: bool) -> None:
        self.keep_spaces = keep_spaces

    def __missing__(self, code: int) -> str:
        character = chr(code)
        if unicodedata.category(character) == "Cf":  # zero-width marks and soft hyphens
            folded = ""
        else:
            folded = LOOKALIKES.get(character) or unicodedata.normalize("NFKD", character).casefold()
        self[code] = folded if self.keep_spaces else "".join(folded.split())
        return self[code]


SPACED, SPACELESS = FoldingTable(keep_spaces=True), FoldingTable(keep_spaces=False)


class Folded:
    """A text in lower case, with one kind of quote mark, one kind of dash and one Unicode form."""

    def __init__(self, original: str, table: FoldingTable = SPACED) -> None:
        self.original = original
        self.table = table
        self.text = original.translate(table)

    def span(self, start: int, end: int) -> tuple[int, int]:
        """Where `text[start:end]` stands in the original."""
        return bisect_right(self._ends, start), bisect_right(self._ends, end - 1) + 1

    @cached_property
    def _ends(self) -> list[int]:
        return list(accumulate(map(len, map(self.table.__getitem__, map(ord, self.original)))))
