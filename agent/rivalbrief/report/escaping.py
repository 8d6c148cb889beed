"""Keeps other people's text as text, wherever it is printed."""

import re
from urllib.parse import quote, urlsplit

from rivalbrief.text.markup import one_line, printable

MARKDOWN_MARK = re.compile(r"[\\`*_\[\]|~{}]|(?<=\])\(|^[-+](?=\s|-|$)|^#|#$")
MARKDOWN_LIST = re.compile(r"^(\d+)([.)])(?=\s|$)")
ENTITY = re.compile(r"&(?=#?\w+;)")
FORMULA_START = tuple("=+-@＝＋－＠")


def markdown_text(text: str) -> str:
    """One line that renders as these very characters, in a paragraph, a heading or a table."""
    text = ENTITY.sub("&amp;", one_line(text)).replace("<", "&lt;").replace(">", "&gt;")
    return MARKDOWN_LIST.sub(r"\1\\\2", MARKDOWN_MARK.sub(r"\\\g<0>", text))


def spreadsheet_text(text: str) -> str:
    """A cell that no spreadsheet takes for a formula."""
    text = one_line(text)
    return f"'{text}" if text.startswith(FORMULA_START) else text


def web_address(url: str) -> str:
    """The address, safe inside HTML and Markdown, if it is http(s); otherwise empty."""
    try:
        parts = urlsplit(url.strip())
    except ValueError:
        return ""
    if parts.scheme not in ("http", "https") or not parts.hostname:
        return ""
    return quote(printable(url.strip()), safe="%/:?#&=+,;@!$~")
