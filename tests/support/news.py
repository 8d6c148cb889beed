"""Small workspaces and news files for testing the sources."""

import json
from datetime import date
from html import escape
from pathlib import Path

from rivalbrief.domain.scope import Competitor, Window
from rivalbrief.sources.registry import open_sources
from rivalbrief.workspace.folder import Workspace

NORTHWIND = Competitor(name="Northwind")
WEEK = Window(start=date(2025, 9, 15), end=date(2025, 9, 21))
QUICK = "[limits]\nbackoff_seconds = 0\nattempts = 2\n[sources]\nseconds_between_requests = 0\n"


def workspace(root: Path, settings: str = "") -> Workspace:
    """`settings` continues the `[sources]` table."""
    (root / "rivalbrief.toml").write_text(QUICK + settings)
    return Workspace.open(root)


def search(space: Workspace, source: str, competitor=NORTHWIND, window=WEEK, audience="internal"):
    """One run's answer from one source, and the run's warnings."""
    with open_sources(space, [competitor], audience=audience) as sources:
        (chosen,) = [offered for offered in sources.news if offered.name == source]
        return chosen.search(competitor, f"{competitor.name} news", window), sources.warnings


def titles(results) -> list[str]:
    return sorted(document.title for document in results.documents)


def line(title: str, published: str = "2025-09-16", text: str = "Details follow.", **more) -> str:
    url = f"https://wire.example/{'-'.join(title.lower().split())}"
    return json.dumps({"url": url, "title": title, "published": published, "text": text} | more) + "\n"


def save(space: Workspace, name: str, content: str | bytes) -> Path:
    path = space.news / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def item(title: str, link: str, text: str = "", published: str = "Tue, 16 Sep 2025 09:00:00 GMT") -> str:
    fields = {"title": title, "link": link, "guid": link, "description": text, "pubDate": published}
    return (
        f"<item>{''.join(f'<{tag}>{escape(value)}</{tag}>' for tag, value in fields.items() if value)}</item>"
    )


def rss(title: str, *items: str) -> str:
    channel = f"<channel><title>{escape(title)}</title>{''.join(items)}</channel>"
    return f'<?xml version="1.0" encoding="utf-8"?>\n<rss version="2.0">{channel}</rss>'


def article_page(title: str, *paragraphs: str, head: str = "") -> str:
    body = "".join(f"<p>{paragraph}</p>" for paragraph in paragraphs)
    return (
        f"<!doctype html><html><head><title>{title} | Daily</title>{head}</head><body>"
        f"<nav><a href='/'>Home</a></nav><article><h1>{title}</h1>{body}</article>"
        "<footer>© 2025 Daily</footer></body></html>"
    )
