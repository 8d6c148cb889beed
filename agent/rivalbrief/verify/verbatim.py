"""Headlines in the source's own words. They need no model, unless the cut changes what they say."""

import re

from rivalbrief.text.articles import TICKER
from rivalbrief.text.sentences import Span
from rivalbrief.verify.hedges import is_guarded
from rivalbrief.verify.numbers import unstated
from rivalbrief.verify.premise import Premise
from rivalbrief.verify.quotes import occurrences, whole_sentences

PART_END = re.compile(r"(?:[:|]|\s[-–—]+|--)\W*$")
CONDITION = re.compile(r"\?|\b(?:if|unless|whether|false|fake|untrue|wrong|hoax)\b", re.IGNORECASE)
LABEL = re.compile(r"[^.!?\n]*\Z")


def is_verbatim(claim: str, text: str) -> bool:
    """Whether a claim is sentences of the text, or an opening of one that loses nothing by ending there."""
    wordings = dict.fromkeys([(claim, text), (claim, TICKER.sub("", text))])
    return any(
        _stands_alone(source, span) for wording, source in wordings for span in occurrences(wording, source)
    )


def _stands_alone(text: str, span: Span) -> bool:
    start, end = whole_sentences(text, span)
    before, piece, after = text[start : span[0]], text[span[0] : span[1]], text[span[1] : end]
    label = LABEL.findall(text[max(0, start - 40) : start])[0]  # "RUMOUR:" looks like a dateline
    dropped = f"{label} {before} {after}"
    if is_guarded(dropped) or CONDITION.search(dropped):
        return False
    if not re.search(r"\w", before + after):
        return True
    if re.search(r"\w", before) and not PART_END.search(before):
        return False
    if re.match(
        r"\s+(?!(?:in|on|at|for|with|to|from|and|as|after|by|led)\b)\w|['’-]\w", after, re.IGNORECASE
    ):
        return False  # cut inside a phrase: "buys Contoso" from "buys Contoso's old offices"
    return not any(unstated(piece, Premise(text[start:end])))  # "$5" from "$5 to 6 million"
