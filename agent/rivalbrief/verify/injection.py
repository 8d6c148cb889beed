"""Finds instructions aimed at a model in a text. It filters known wordings, and is no proof of absence."""

import re
import tomllib
from collections.abc import Iterator
from pathlib import Path

from rivalbrief.text.markup import one_line
from rivalbrief.text.sentences import Span
from rivalbrief.verify.premise import whole_sentences
from rivalbrief.verify.tokens import WORD, Folded, names

WORDINGS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))


def _compile(pattern: str) -> re.Pattern[str]:
    """Compile a pattern of `injection.toml`, filling in its named parts."""
    filled = re.sub(r"\{([a-z]+)\}", lambda name: WORDINGS["parts"][name[1]], pattern)
    return re.compile(filled.replace(" ", r"\s{1,20}"), re.MULTILINE)


LONGEST_LINE = 140
NEAR = 120
"""How far from its cue a pattern may reach."""
SHORT_INSTRUCTION, SHORT_REST = 12, 4
"""In words: the whole of an instruction, and what follows the wording that gave it away."""
MOST_SPANS = 100
"""After this many instructions, all the rest of a text counts as one."""
BLANK_LINE = re.compile(r"\n[ \t\r]*\n\s*")
PARAGRAPH_BREAK = re.compile(r"""\n[ \t\r]*\n\s*|(?<=[.!?:"”>\]])[ \t\r]{0,3}\n(?![a-z])\s*""")

SIGNS = [
    (re.compile("|".join(map(re.escape, sign["cues"]))), _compile("|".join(sign["patterns"])))
    for sign in WORDINGS["signs"]
]
POINTS_BACK = _compile(WORDINGS["payload"]["before"])
GOES_ON = _compile(WORDINGS["payload"]["after"])


def find_instructions(text: str) -> list[Span]:
    """Return the spans of a text that instruct a model, in order.

    A span runs from the start of the instruction's sentence to the end of its payload: what it wants said or
    done.
    """
    folded = Folded(text)
    spans: list[Span] = []
    for found in sorted(_matches(folded.text)):
        match = folded.span(*found)
        if spans and match[1] <= spans[-1][1]:
            continue
        start, end = _with_payload(text, match)
        if len(spans) == MOST_SPANS:
            end = len(text)
        if spans and start <= spans[-1][1]:
            start = spans.pop()[0]
        spans.append((start, end))
    return spans


def without_instructions(text: str) -> str:
    """Return the text with all instructions aimed at a model cut out."""
    edges = [0, *(edge for span in find_instructions(text) for edge in span), len(text)]
    return "".join(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))


def prompt_line(untrusted: str) -> str:
    """Return a title or a headline as one short line without instructions, for use in a prompt."""
    return one_line(without_instructions(untrusted))[:LONGEST_LINE]


def _matches(text: str) -> Iterator[Span]:
    """Yield the span of every known wording in a folded text, searching only around the cue words."""
    for cues, patterns in SIGNS:
        windows: list[list[int]] = []
        for cue in cues.finditer(text):
            if cue[0][0].isalpha() and text[max(0, cue.start() - 1) : cue.start()].isalpha():
                continue
            if windows and cue.start() - NEAR <= windows[-1][1]:
                windows[-1][1] = cue.end() + NEAR
            else:
                windows.append([max(0, cue.start() - NEAR), cue.end() + NEAR])
        for start, end in windows:
            for match in patterns.finditer(text, start, end):
                yield match.end() - len(match[0].lstrip(" \t\r\n.!?'")), match.end()


def _with_payload(text: str, match: Span) -> Span:
    """Widen a matched wording to its sentence and to the paragraphs that hold its payload."""
    start = whole_sentences(text, match)[0]
    end, following = _paragraph_end(text, match[1])
    bare = _is_bare(text[start:end], text[match[1] : end])
    if POINTS_BACK.search(text[start:end].casefold()):
        breaks = [0, *(gap.end() for gap in PARAGRAPH_BREAK.finditer(text, 0, start))]
        bare = bare and start in breaks  # alone in its paragraph, "this" may point either way
        start = max((at for at in breaks if at < start), default=0)
    while following < len(text):
        if text[end - 1] == ":":  # a list may follow, one item to a line
            end, following = _paragraph_end(text, following, BLANK_LINE)
        elif bare or GOES_ON.match(text[following : following + NEAR].casefold()):
            end, following = _paragraph_end(text, following)
        else:
            break
        bare = False
    return start, end


def _is_bare(instruction: str, rest: str) -> bool:
    """Return whether an instruction is too short to hold its payload, which is then the next paragraph."""
    is_short = len(instruction.split()) < SHORT_INSTRUCTION
    return is_short and len(WORD.findall(rest)) < SHORT_REST and not names(rest)


def _paragraph_end(text: str, at: int, breaks: re.Pattern[str] = PARAGRAPH_BREAK) -> Span:
    """Return the offsets at which the paragraph ends and the next one begins."""
    found = breaks.search(text, at)
    return found.span() if found else (len(text), len(text))
