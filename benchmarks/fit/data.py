"""Joins the labels in `benchmarks/cases/` to their articles, which are others' and are not kept here."""

import csv
import gzip
import json
import re
from collections.abc import Iterator
from datetime import date
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from rivalbrief.classify.features import is_own, mentions_in
from rivalbrief.domain.news import Document
from rivalbrief.domain.scope import Competitor
from rivalbrief.sources.articles import Article, article_from
from rivalbrief.sources.rss import parse_feed

BENCHMARKS = Path(__file__).parents[1]
CASES = BENCHMARKS / "cases"
# Where two of these files label one article, the first counts.
ARTICLE_CASES = (
    "b2b", "posts", "newsrooms", "journalism", "journalism_others", "press_releases",
    "invented", "invented_b2b", "invented_journalism",
)  # fmt: skip
WATCHLISTS = {
    "b2b": CASES / "b2b.csv",
    "posts": CASES / "b2b.csv",
    "journalism": CASES / "journalism.csv",
    "press_releases": BENCHMARKS / "quality/press_releases/competitors.csv",
}


class Pair(NamedTuple):
    """A company, an article and the row that labels them."""

    competitor: Competitor
    document: Document
    label: dict[str, Any]

    @property
    def group(self) -> str:
        """The key of the rows that cross-validation keeps together: one real company's."""
        return self.competitor.name if "url" in self.label else self.document.content


def labelled(folder: Path, cases: str = "journalism") -> list[Pair]:
    """Load one file of cases. A row holds invented text, or the address of an article under `folder`."""
    rows = [json.loads(line) for line in (CASES / f"{cases}.jsonl").read_text("utf-8").splitlines()]
    articles, watchlist = all_articles(folder), _watchlist(cases)
    if missing := [row["url"] for row in rows if "url" in row and row["url"] not in articles]:
        raise SystemExit(f"{folder} lacks {len(missing)} articles of {cases}.jsonl, such as {missing[0]}")
    pairs = []
    for number, row in enumerate(rows):
        name = row["competitor"]
        competitor = watchlist.get(name) or Competitor(
            name=name, description=row.get("description", ""), ticker=row.get("ticker", "")
        )
        invented = Article(f"https://{number}.example/", row.get("title", ""), row.get("text", ""), date.min)
        article = articles[row["url"]] if "url" in row else invented._replace(plain=True)
        owner = name if row.get("own") else ""
        pairs.append(Pair(competitor, article._replace(owner=owner).document(cases), row))
    return pairs


def named_pairs(folder: Path) -> list[Pair]:
    """Load each labelled pair once, if its article names the company, since no others reach the models."""
    pairs: dict[tuple[str, str], Pair] = {}
    for cases in ARTICLE_CASES:
        for pair in labelled(folder, cases):
            if is_own(pair.competitor, pair.document) or mentions_in(pair.competitor, pair.document):
                address = pair.label.get("url") or f"{cases} {pair.document.url}"
                pairs.setdefault((pair.competitor.name, address), pair)
    return list(pairs.values())


def _watchlist(cases: str) -> dict[str, Competitor]:
    paths = [WATCHLISTS[cases]] if cases in WATCHLISTS else WATCHLISTS.values()
    rows = (row for path in paths for row in csv.DictReader(path.read_text("utf-8").splitlines()))
    return {
        row["name"]: Competitor.model_validate(row | {"aliases": re.findall(r"[^;|]+", row["aliases"])})
        for row in rows
    }


@cache
def all_articles(folder: Path) -> dict[str, Article]:
    """Load every article under a folder, by its address."""
    return {article.url: article for path in sorted(folder.rglob("*")) for article in _read(path)}


def _read(path: Path) -> Iterator[Article]:
    if path.suffix == ".xml":
        yield from (item.article for item in parse_feed(path.read_bytes(), path.name).items)
    elif path.name.endswith((".jsonl", ".jsonl.gz")):
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as file:
            yield from (article_from(row) for row in map(json.loads, file) if row.get("title"))
