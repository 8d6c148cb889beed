"""Simulates a month of looks on labelled weeks and changing pricing pages, and scores the alerts.

    python -m benchmarks.alerts FOLDER [--looks N] [--no-briefs] [--errors] [--cpu]

FOLDER holds competitors.csv, labels.jsonl and news.jsonl.gz. The articles are served as feeds on loopback,
each from a look on its own day. `--cpu` instead compares a look at unchanged sources with a weekly run.
"""

import argparse
import csv
import gzip
import json
import tempfile
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape
from zlib import crc32

import rivalbrief
from benchmarks.quality.scoring import Label
from benchmarks.running import measure, weekly
from rivalbrief.domain.news import Event
from rivalbrief.domain.report import Report
from rivalbrief.pipeline.run_watch import watch
from rivalbrief.text.hosts import host_of, is_within
from rivalbrief.workspace.folder import Workspace
from tests.support.servers import Request, Response, Server

Article = dict[str, Any]
DAY, MONTH = timedelta(1), 28
PRICED = ("Quillmark", "Tarnwick", "Oxbarrow", "Velmora", "Brindlecap", "Sorrelgate")
PLANS = """<html><head><title>Pricing</title></head><body><h1>Pricing</h1>
<div><h2>Starter</h2><p>$19 per month</p><p>For small teams that are getting started.</p></div>
<div><h2>Business</h2><p>${price} per month</p><p>For companies with several sites.</p></div></body></html>"""
SETTINGS = """[output]\nformats = ["html"]
[sources]\nfeeds = {feeds}\nfollow_links = false\nseconds_between_requests = 0
[[subscriptions]]\nname = "everyone"\nurls = ["{hook}"]\n"""


def feed(title: str, articles: Iterable[Article]) -> str:
    items = (
        f"<item><title>{escape(article['title'])}</title><link>{escape(article['url'])}</link>"
        f"<pubDate>{article['published']}</pubDate><description>{escape(article['text'])}</description></item>"
        for article in articles
    )
    return f'<rss version="2.0"><channel><title>{escape(title)}</title>{"".join(items)}</channel></rss>'


def lay_out(root: Path, rows: Sequence[dict[str, str]], url: str, feeds: Sequence[str]) -> Path:
    root.mkdir()
    with (root / "competitors.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(dict.fromkeys(column for row in rows for column in row)))
        writer.writeheader()
        writer.writerows(rows)
    hook = f"{url.replace('http', 'json')}/{root.name}-hook"
    (root / "rivalbrief.toml").write_text(SETTINGS.format(feeds=json.dumps(feeds), hook=hook))
    return root


class World:
    """The feeds and pricing pages as they stand at one look. A company's own posts are in its own feed."""

    def __init__(self, rows: Sequence[dict[str, str]], articles: Sequence[Article], looks: int) -> None:
        self.rows, self.looks = rows, looks
        self.now = date.min, 0
        self.prices = dict.fromkeys(PRICED, 49)
        self.messages: list[tuple[date, str]] = []
        self._feeds: dict[str, list[Article]] = {}
        for article in articles:
            host = host_of(article["url"])
            owners = (str(number) for number, row in enumerate(rows) if is_within(host, row["domain"]))
            self._feeds.setdefault(next(owners, "press"), []).append(article)

    def watchlist(self, url: str) -> list[dict[str, str]]:
        rows = [row | {"feeds": f"{url}/feed/{number}"} for number, row in enumerate(self.rows)]
        return rows + [{"name": name, "tier": "1", "pages": f"{url}/pricing/{name}"} for name in PRICED]

    def respond(self, request: Request) -> Response:
        kind, _, name = request.path.strip("/").partition("/")
        if kind == "feed":
            title = "Trade press" if name == "press" else self.rows[int(name)]["name"]
            return Response(feed(title, filter(self._is_shown, self._feeds.get(name, []))))
        if kind == "pricing":
            return Response(PLANS.format(price=self.prices[name]))
        if kind == "watched-hook":
            self.messages.append((self.now[0], request.json["message"]))
            return Response()
        return Response(status=404)

    def _is_shown(self, article: Article) -> bool:
        day = date.fromisoformat(article["published"])
        return self.now[0] - 14 * DAY < day and (day, crc32(article["url"].encode()) % self.looks) <= self.now


def repriced(day: int) -> str | None:
    """Return who changes a price on the month's nth day. The first does so twice in the second week."""
    if day in (8, 10):
        return PRICED[0]
    return PRICED[1 + day // 2 % 5] if day % 2 and day < MONTH else None


def simulate(folder: Path, scratch: Path, looks: int, with_briefs: bool) -> tuple[dict[str, Any], list[str]]:
    rows, articles = read_set(folder)
    labels = [Label.model_validate_json(row) for row in (folder / "labels.jsonl").read_text().splitlines()]
    days = sorted(label.published for label in labels)
    first = days[0] - timedelta(days[0].weekday())
    world = World(rows, articles, looks)
    alerts: list[Event] = []
    changes: list[tuple[date, str]] = []
    briefs: list[tuple[Report, Report]] = []
    with Server(world.respond) as server:
        watched, plain = (
            lay_out(scratch / name, world.watchlist(server.url), server.url, [f"{server.url}/feed/press"])
            for name in ("watched", "plain")
        )
        for number in range(-1, max(MONTH, (days[-1] - first).days + 1)):
            day = first + number * DAY
            for look in range(looks):
                world.now = day, look
                if number >= 0 and look == number % looks and (name := repriced(number)):
                    changes.append((day, f"to ${50 + number} a month (was ${world.prices[name]})"))
                    world.prices[name] = 50 + number
                found = watch(Workspace.open(watched), day + DAY)
                assert found and not found.gaps, found
                alerts += [alert.event for alert in found.alerts]
            if with_briefs and day.weekday() == 6:
                one, other = (rivalbrief.run(root, as_of=day + DAY, model="") for root in (watched, plain))
                briefs.append((one, other))
    figures, errors = score_stories([event for event in alerts if event.competitor not in PRICED], labels)
    sent = [[day for day, text in world.messages if words in text] for _, words in changes]
    figures |= {
        "price changes": len(changes),
        "alerted once, on the day": sum(days == [day] for days, (day, _) in zip(sent, changes, strict=True)),
        "alerts on pricing pages": sum(event.competitor in PRICED for event in alerts),
        "messages": len(world.messages),
    }
    return figures | (compare_briefs(briefs) if briefs else {}), errors


def score_stories(alerts: Sequence[Event], labels: Sequence[Label]) -> tuple[dict[str, Any], list[str]]:
    """Judge each alert by its first source, whose words are sent."""
    by_article = {(label.competitor, label.url.rstrip("/")): label for label in labels}
    weights: Counter[tuple[str, str]] = Counter()
    for story in labels:
        weights[story.key] = max(weights[story.key], story.weight or 0)
    told: Counter[tuple[str, str]] = Counter()
    lines, wanted = [], 0
    for event in alerts:
        label = by_article.get((event.competitor, event.evidence[0].url.rstrip("/")))
        weight = weights[label.key] if label and label.story else 0
        wanted += weight >= 2
        again = label and label.story and told[label.key]
        if label and label.story:
            told[label.key] += 1
        verdict = (
            "twice" if again else f"weight {weight}" if weight else label.relation if label else "unlabelled"
        )
        lines.append(f"{verdict:10} {event.type:12} {event.weight} {event.competitor}: {event.headline[:90]}")
    major = [story for story, weight in weights.items() if weight == 3]
    figures = {
        "alerts on articles": len(alerts),
        "of weight 2 or 3": wanted,
        "sent twice": sum(times - 1 for times in told.values()),
        "stories of weight 3": len(major),
        "of which alerted": sum(story in told for story in major),
    }
    return figures, lines


def compare_briefs(briefs: Sequence[tuple[Report, Report]]) -> dict[str, int]:
    """Count the moves that both briefs have. A page's change is dated differently, so dates are ignored."""
    watched, plain = (
        {
            (pair[side].as_of, event.competitor, event.headline)
            for pair in briefs
            for event in pair[side].events
        }
        for side in (0, 1)
    )
    different = watched ^ plain
    return {
        "moves in both briefs": len(watched & plain),
        "in only one, on a price that changed twice that week": sum(
            move[1] == PRICED[0] for move in different
        ),
        "in only one, otherwise": sum(move[1] != PRICED[0] for move in different),
        "marked as alerted": sum(bool(event.alerted) for report, _ in briefs for event in report.events),
    }


def compare_cpu(folder: Path, scratch: Path, rivals: int = 300) -> dict[str, float]:
    """Time a weekly run and an idle look, on rivals that each have a pricing page and post once a week."""
    articles, monday = read_set(folder)[1], date(2026, 7, 13)

    def respond(request: Request) -> Response:
        kind, _, number = request.path.strip("/").partition("/")
        if kind != "feed":
            return Response(PLANS.format(price=49)) if kind == "pricing" else Response(status=404)
        posts = [
            articles[(int(number) + week * rivals) % len(articles)]
            | {"url": f"https://rival{number}.example/{week}", "published": monday - (3 + 7 * week) * DAY}
            for week in range(10)
        ]
        return Response(feed(f"Rival{number}", posts))

    with Server(respond) as server:
        rows = [
            {"name": f"Rival{number}", "domain": f"rival{number}.example"}
            | {"feeds": f"{server.url}/feed/{number}", "pages": f"{server.url}/pricing/{number}"}
            for number in range(rivals)
        ]
        root = lay_out(scratch / "idle", rows, server.url, [])
        look = "-m", "rivalbrief", "watch", "-w", root, "--as-of", monday + DAY
        measure(*weekly(root, monday - 7 * DAY))  # a first run costs more than a usual one
        run = measure(*weekly(root, monday))
        measure(*look)
        idle = measure(*look)
    return {"weekly run, CPU s": round(run.cpu_seconds, 1), "idle look, CPU s": round(idle.cpu_seconds, 1)}


def read_set(folder: Path) -> tuple[list[dict[str, str]], list[Article]]:
    with (folder / "competitors.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    with gzip.open(folder / "news.jsonl.gz", "rt", encoding="utf-8") as lines:
        return rows, [json.loads(line) for line in lines]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--looks", type=int, default=3, help="looks in a day")
    parser.add_argument("--no-briefs", action="store_true", help="write no weekly briefs")
    parser.add_argument("--errors", action="store_true", help="list each alert with its label")
    parser.add_argument("--cpu", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if options.cpu:
            print(json.dumps(compare_cpu(options.folder, Path(scratch))))
            return
        figures, lines = simulate(options.folder, Path(scratch), options.looks, not options.no_briefs)
    print(*(sorted(lines) if options.errors else []), json.dumps(figures), sep="\n")


if __name__ == "__main__":
    main()
