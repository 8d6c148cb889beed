"""Turns the team's Markdown into the blocks that a battlecard prints, and the statements that are checked."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from urllib.parse import quote

from markupsafe import Markup

from rivalbrief.domain.report import Note
from rivalbrief.report.documents.blocks import (
    BULLET,
    Block,
    HeadingBlock,
    Paragraph,
    Span,
    TableBlock,
    parse_typed,
)
from rivalbrief.report.formatting import clip, markdown_text
from rivalbrief.report.kinds.dossier import paragraphs
from rivalbrief.verify.outdated import Statement
from rivalbrief.verify.tokens import sentences

TOP_LEVEL, DEEPEST_LEVEL = 3, 6  # the card's own title and sections take the first two levels
NOTE_WORDS = 70
PASTED_BULLET = re.compile(r"^( *)[•◦▪]\s", re.MULTILINE)
LIST_ITEM = re.compile(r"\s*(?:[-*+]|\d+[.)])\s")


def card_blocks(text: str, name: str) -> list[Block]:
    """Parse the team's text, without a title that is the rival's name, and put its headings under ours."""
    blocks = parse_typed(_pasted_as_markdown(text))
    if blocks and isinstance(blocks[0], HeadingBlock) and _plain(blocks[0].spans) == name:
        del blocks[0]
    levels = sorted({block.level for block in blocks if isinstance(block, HeadingBlock)})
    return [
        replace(block, level=min(TOP_LEVEL + levels.index(block.level), DEEPEST_LEVEL))
        if isinstance(block, HeadingBlock)
        else block
        for block in blocks
    ]


def _pasted_as_markdown(text: str) -> str:
    """Rewrite a word processor's bullets, and a spreadsheet's rows with tabs between their cells."""
    lines = []
    for tabs, run in groupby(PASTED_BULLET.sub(r"\1- ", text).split("\n"), lambda line: line.count("\t")):
        rows = list(run)
        if len(rows) > 1 and "\t" in rows[-1].strip() and not any(map(LIST_ITEM.match, rows)):
            header, *body = ("| " + row.replace("|", "\\|").replace("\t", " | ") + " |" for row in rows)
            rows = ["", header, "|---" * (tabs + 1) + "|", *body, ""]
        lines += rows
    return "\n".join(lines)


def note_opening(note: Note, name: str) -> str:
    """Return the opening of a note on one line."""
    return clip(" ".join(paragraphs(note.text, name)), NOTE_WORDS)


def note_blocks(note: Note, name: str) -> list[Block]:
    """Return the opening of a note as blocks. One in Markdown keeps its heading, lists and tables."""
    if not note.path.casefold().endswith(".md"):
        return [Paragraph([Span(note_opening(note, name))])]
    heading = note.place.removeprefix("under “").removesuffix("”")
    has_title = heading and note.text.partition("\n")[0].endswith(heading)
    markdown = f"# {note.text.removeprefix(f'{name}: ')}" if has_title else note.text
    blocks, room = list[Block](), NOTE_WORDS
    for block in card_blocks(markdown, name):
        if isinstance(block, Paragraph):
            text = _plain(block.spans)
            if len(text.split()) > room:
                return [*blocks, replace(block, spans=[Span(clip(text, room) if room else "…")])]
            room -= len(text.split())
        blocks.append(block)
    return blocks


def statements(text: str) -> Iterator[Statement]:
    """Yield each sentence and each table's cell of the team's text, with the headings above it.

    A line that leads into a list counts as a heading of its items.
    """
    headings: dict[int, str] = {}
    for block in parse_typed(_pasted_as_markdown(text)):
        if isinstance(block, TableBlock):
            header, *rows = ([_plain(cell) for cell in row] for row in block.rows)
            for label, *cells in rows:
                yield Statement(label, tuple(headings.values()), column=header[0])
                for column, cell in zip(header[1:], cells, strict=True):
                    yield Statement(cell, tuple(headings.values()), label, column)
        elif isinstance(block, HeadingBlock | Paragraph):
            level = block.level if isinstance(block, HeadingBlock) else DEEPEST_LEVEL + 1 + block.depth
            headings = {above: words for above, words in headings.items() if above < level}
            lines = _plain(block.spans).split("\n")
            if not (isinstance(block, Paragraph) and block.style == "quote"):  # those are others' words
                for sentence in (sentence for line in lines for sentence in sentences(line)):
                    yield Statement(sentence, tuple(headings.values()))
            headings[level] = lines[-1]


def as_markdown(blocks: Sequence[Block]) -> Markup:
    """Write blocks as Markdown in which no text can pass for markup."""
    parts = []
    for is_code, run in groupby(blocks, lambda block: isinstance(block, Paragraph) and block.style == "code"):
        if is_code:
            lines = (_plain(block.spans) for block in run if isinstance(block, Paragraph))
            parts.append(
                "\n".join([" ~~~~~~", *(f" {line.replace('~~~', '~ ~')}" for line in lines), " ~~~~~~"])
            )
        else:
            parts += map(_block_markdown, run)
    return Markup("\n\n".join(parts))


def _block_markdown(block: Block) -> str:
    if isinstance(block, HeadingBlock):
        return f"{'#' * block.level} {_spans_markdown(block.spans, ' ')}"
    if isinstance(block, TableBlock):
        header, *rows = ([_spans_markdown(cell, " ") for cell in row] for row in block.rows)
        return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))
    assert isinstance(block, Paragraph)
    if block.style == "bullet":
        indent, marker = "    " * (block.depth - 1), "-" if block.marker == BULLET else block.marker
        return f"{indent}{marker or '   '} " + _spans_markdown(block.spans, f"\\\n{indent}    ")
    opening = "> " if block.style == "quote" else ""
    return opening + _spans_markdown(block.spans, f"\\\n{opening}")


def _spans_markdown(spans: Iterable[Span], line_break: str) -> str:
    pieces = []
    for style, run in groupby(spans, lambda span: replace(span, text="")):
        text = _plain(run)
        if not (words := line_break.join(map(markdown_text, text.strip().split("\n")))):
            pieces.append(line_break if "\n" in text else text)
            continue
        mark = "*" * (2 * style.bold + style.italic)
        words = f"{mark}{words}{mark}"
        if style.link:
            words = f"[{words}]({quote(style.link, safe='%/:?#&=+,;@!$~')})"
        before, _, after = text.partition(text.strip())
        pieces += [before.replace("\n", line_break), words, after.replace("\n", line_break)]
    return "".join(pieces)


def _plain(spans: Iterable[Span]) -> str:
    return "".join(span.text for span in spans)
