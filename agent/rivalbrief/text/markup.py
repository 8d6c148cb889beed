"""Turns HTML and Markdown into plain text. Every letter and digit that a reader sees is kept, in order.

Tags are removed by patterns: the html-text library takes three times as long, and puts spaces around inline
tags, so that `$<b>4</b>9` becomes "$ 4 9".
"""

import html
import re

ATTRIBUTES = r"""(?:\s(?:="[^"<]*+"|='[^'<]*+'|[^<>])*+)?/?>"""
BLOCKS = (
    "address|article|aside|blockquote|body|br|dd|div|dl|dt|figcaption|figure|footer|h[1-6]|header|hr|html|li|"
    "main|nav|ol|p|pre|section|table|tr|ul"
)
STYLES = "a|b|cite|code|em|font|i|mark|small|span|strong|sub|sup|u"

SIGN_OF_HTML = re.compile(rf"</(?:{BLOCKS}|{STYLES})>|<(?:p|li|br ?/?)>|<img\s", re.IGNORECASE)
HIDDEN_HTML = re.compile(
    r"<!--.*?(?:-->|\Z)|<(script|style|head|svg|template)[\s>].*?(?:</\1\s*>|\Z)", re.IGNORECASE | re.DOTALL
)
BLOCK_TAG = re.compile(rf"</?(?:{BLOCKS}){ATTRIBUTES}", re.IGNORECASE)
CELL_TAG = re.compile(rf"</?t[dh]{ATTRIBUTES}", re.IGNORECASE)
ANY_TAG = re.compile(rf"<[/!?]?[a-z][\w:-]*+{ATTRIBUTES}", re.IGNORECASE)
STYLED = re.compile(rf"<({STYLES}){ATTRIBUTES}([^<]*+)</\1>", re.IGNORECASE)
ENTITY = re.compile(r"&(?:amp;){0,2}(#\d{1,7}|#[xX][\da-fA-F]{1,6}|[a-zA-Z]\w{1,30});")

LINK_TARGET = r"""\((?:(?:https?:|mailto:|tel:|www\.|[#/.])(?:[^()\s]|\([^()\s]*+\))*+)?(?: "[^"\n]*+")?\)"""
LINK = re.compile(rf"!?\[((?:[^\[\]]|\[[^\[\]]*+\])*+)\]{LINK_TARGET}")
EMPHASIS = re.compile(r"(?<![\w*])(\*{1,3}|_{1,2}|`)(?=[^\s*_])([^\n*_`]++)(?<=\S)\1(?![\w*])")
ESCAPE = re.compile(r"\\([*_\[\]()#.!$+-])")
RULE = re.compile(r"[-=*_#|: ]{3,}")
HEADING = re.compile(r"#{1,6} +")
ITEM = re.compile(r"[-*+•▪●] +|(?=\d{1,2}[.)] |\|)")
FLATTENED_BREAK = re.compile(r"(?<=[^\s,;])  +(?=[^\sa-z])")
INVISIBLE = re.compile(
    "\x1b\\[[\\d;]*m|[\x00-\x08\x0e-\x1b\x7f\xad\u200b\u202a-\u202e\u2060\u2066-\u2069\ufeff\ud800-\udfff]"
)
TERMINAL_SEQUENCE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")
# Control characters, half characters, and the marks that make text read in another order.
UNPRINTABLE = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
"""The characters of scripts that put no spaces between words."""
WRAP_IN_UNSPACED = re.compile(f"(?<=[{UNSPACED}，。、])\n(?=[{UNSPACED}])")

# What blog software adds to a feed's item: the post's title with its site, and a link to the rest.
ORIGIN_NOTE = (
    r"(?:The|This) (?:post|article|entry) (?:(?!The post )[^\n]){0,300}?"
    r"(?:appeared first|first appeared|originally appeared|was (?:first|originally) published) (?:on|at|in) "
    r"(?:(?![.!?] )[^\n]){1,120}[.!?]?"
)
READ_ON = (
    r"(?:Read|READ|Continue|Keep) (?i:more|on|reading|(?:the )?(?:full|rest|whole|entire)"
    r"(?: of)?(?: the| this)?(?: (?:story|article|post|entry|blog))?)\b"
    r"(?: (?:here|now)| (?:at|on|about|from|in|of) (?:(?![.!?] )[^\n]){1,100}"
    r"|:? [“\"][^\n]{1,200}[”\"]|: \S+)?"
)
FOOTER = re.compile(rf"(?<!\S)(?:{ORIGIN_NOTE}|[\[(]?{READ_ON})[ .…»›→>\])]*$", re.MULTILINE)
LONGEST_FOOTER = 800  # characters from the end of a text in which footers are looked for
SENTENCE_END = (".", "!", "?", ".”", '."')

FULL_LINE = 58  # a line that had room for the next word within this many characters was not wrapped
WRAP_WIDTH = 130  # no editor wraps wider: a longer line is a paragraph
FLATTENED_LINE = 600  # a longer line with double spaces is an article whose line breaks became spaces


def plain_text(text: str) -> str:
    """Convert HTML, Markdown or hard-wrapped text to plain paragraphs, separated by blank lines."""
    text = without_markup(text)
    if "*" in text or "_" in text or "`" in text:
        text = EMPHASIS.sub(r"\2", text)
    return paragraphs(ESCAPE.sub(r"\1", text))


def plain_title(title: str) -> str:
    """Return a title on one line, without entity codes or styling tags such as `<em>…</em>`.

    Nothing else counts as markup in a title: `<script>` and `a < b` stay as text.
    """
    return one_line(_unescape(STYLED.sub(r"\2", title)))


def one_line(text: str) -> str:
    """Return the text on one line, with single spaces and no invisible or control characters."""
    return " ".join(INVISIBLE.sub("", printable(text)).split())


def in_paragraphs(text: str) -> str:
    """Return the text with each of its lines cleaned as by `one_line`, and a blank line between them."""
    return "\n\n".join(filter(None, map(one_line, text.splitlines())))


def printable(text: str) -> str:
    """Remove terminal escape sequences, control characters and marks that change the reading direction."""
    return text if text.isprintable() else UNPRINTABLE.sub("", TERMINAL_SEQUENCE.sub("", text))


def without_markup(text: str) -> str:
    """Remove HTML tags and Markdown link targets, and decode entity codes.

    This is the quick half of `plain_text`, and is enough for looking up words.
    """
    if "<" in text and SIGN_OF_HTML.search(text):
        text = BLOCK_TAG.sub("\n\n", HIDDEN_HTML.sub(" ", text))
        text = ANY_TAG.sub("", CELL_TAG.sub(" ", text))
    for _ in ("link", "image inside a link"):
        if "](" in text:
            text = LINK.sub(r"\1", text)
    return _unescape(text)


def paragraphs(text: str) -> str:
    """Lay out plain text with a blank line between paragraphs, headings and list items.

    Hard-wrapped lines are joined, and bullets and heading marks are dropped.
    """
    found: list[list[str]] = []
    previous = ""
    for raw in INVISIBLE.sub("", text).splitlines():
        line = raw.strip().removeprefix("> ")
        if not line or RULE.fullmatch(line):
            previous = ""
            continue
        heading = HEADING.match(line)
        marker = heading or ITEM.match(line)
        line = line[marker.end() :] if marker else line
        if previous and not marker and _is_wrapped(previous, line):
            found[-1].append(line)
        else:
            found += ([part] for part in _unflatten(line))
        previous = "" if heading else line
    return "\n\n".join(" ".join(WRAP_IN_UNSPACED.sub("", "\n".join(lines)).split()) for lines in found)


def without_footers(text: str) -> str:
    """Remove "The post … appeared first on …", "Read more" and their kin from the end of plain paragraphs."""
    body, tail = text[:-LONGEST_FOOTER], text[-LONGEST_FOOTER:]
    while FOOTER.search(tail):
        tail = re.sub(r" *\n\s*", "\n\n", FOOTER.sub("", tail)).rstrip()
    return (body + tail).strip()


def _is_wrapped(line: str, following: str) -> bool:
    """Return whether a line break falls inside a paragraph, rather than after a heading or a paragraph."""
    if len(line) > WRAP_WIDTH and line.endswith(SENTENCE_END):
        return False
    if following[:1].islower() or following.startswith((", ", ". ", "; ")):
        return True
    if line.endswith((",", "，", "、")):
        return True
    if WRAP_IN_UNSPACED.match(f"{line[-1]}\n{following[:1]}", 1):
        return len(line) >= 30 and not line.endswith("。")
    if len(line) > WRAP_WIDTH:
        return False
    words = line.split()
    if words[-1].isalpha() and words[-1].islower():  # a sentence that goes on with a name, or a heading
        similar_length = len(line) >= 30 and len(following) <= len(line) + 15
        if similar_length or len(words[-1]) <= 3 or line[0].islower():
            return True
    full = len(line) + len(following.partition(" ")[0]) >= FULL_LINE
    heading = not any(word.islower() for word in words if len(word) > 4) and len(following) > WRAP_WIDTH
    return full and not heading


def _unflatten(line: str) -> list[str]:
    """Split a very long line at the double spaces that were once line breaks."""
    return FLATTENED_BREAK.split(line) if len(line) > FLATTENED_LINE and "  " in line else [line]


def _unescape(text: str) -> str:
    """Decode whole entity codes, twice-escaped ones too. "R&D" and "?a=1&copy=2" stay as they are."""
    return ENTITY.sub(_character, text) if "&" in text else text


def _character(code: re.Match[str]) -> str:
    decoded = html.unescape(f"&{code[1]};")
    return code[0] if len(decoded) > 2 else decoded
