"""Finds the articles in an email from a news alert service: each a linked headline with an excerpt."""

import html
import re
from itertools import pairwise

from rivalbrief.files.documents.section import Digest, Excerpt
from rivalbrief.text.hosts import host_of, unwrap
from rivalbrief.text.markup import UNSPACED, one_line, plain_text

_LINK = re.compile(
    r"""<a\s[^<>]{0,2000}?\bhref\s*=\s*["']?(https?://[^\s"'<>]+)[^<>]*>((?:(?!<a\s).){0,2000}?)</a\s*>""",
    re.IGNORECASE | re.DOTALL,
)
_HEADLINE = re.compile(rf"\S+ \S+ \S|[{UNSPACED}]{{6}}")
_PROSE = re.compile(rf"(?:\S+ ){{5}}\S|[{UNSPACED}]{{12}}")
_ELLIPSIS = re.compile(r" ?(?:\.{3}|…)")
_LONGEST_EXCERPT = 600  # characters
_EXCERPT_PARAGRAPHS = 3  # after a headline: its publisher, its date and its excerpt, in any order


def read_digest(markup: str, text: str, is_bulk: bool) -> Digest | None:
    """Return the articles that an email lists, or None if it is no digest of alerts.

    `text` is the part of the `markup` to read, as plain paragraphs. An excerpt is cited as its publisher's
    words, so a colleague's or a newsletter's remarks under a link must not pass for one. An entry therefore
    keeps its link only with two of three signs: a redirect, bulk mail, and an excerpt that is visibly cut.
    Most entries must have them.
    """
    links = {
        one_line(plain_text(f"<p>{label}</p>")): html.unescape(url) for url, label in _LINK.findall(markup)
    }
    paragraphs = text.split("\n\n")
    starts = [at for at, line in enumerate(paragraphs) if line in links and _HEADLINE.search(line)]
    excerpts, used = [], set()
    for start, end in pairwise([*starts, len(paragraphs)]):
        title, link = paragraphs[start], links[paragraphs[start]]
        below = paragraphs[start + 1 : end][:_EXCERPT_PARAGRAPHS]
        lines = [line for line in below if line not in links and _PROSE.search(line)]
        prose = next(filter(_ELLIPSIS.search, lines), lines[0] if lines else "")
        is_redirected = _is_redirected(link)
        if len(prose) > _LONGEST_EXCERPT or not (prose or is_redirected):
            continue
        is_publishers = sum((is_redirected, is_bulk, bool(_ELLIPSIS.search(prose)))) >= 2
        used.update([title, *below[: below.index(prose) + 1 if prose else 0]])
        for publisher in below[:1]:
            title = title.removesuffix(f" - {publisher}").removesuffix(f" | {publisher}")
        address = unwrap(link) if is_publishers else ""
        excerpts.append(Excerpt(title, _ELLIPSIS.sub("…", prose).lstrip("… "), address))
    if not excerpts or sum(bool(address) for _, _, address in excerpts) < len(excerpts) / 2:
        return None
    return Digest(tuple(excerpts), "\n\n".join(line for line in paragraphs if line not in used))


def _is_redirected(link: str) -> bool:
    """Return whether a link goes through its sender's redirect. Outlook adds one of its own to any link."""
    if "safelinks" in host_of(link):
        link = unwrap(link, most=1)
    return unwrap(link) != link
