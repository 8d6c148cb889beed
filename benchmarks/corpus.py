"""Invented workspaces of any size, for measuring cost and speed."""

import json
import random
from collections.abc import Iterator
from datetime import date, timedelta
from itertools import product
from pathlib import Path

MONDAYS = date(2025, 9, 22), date(2025, 9, 29)
ARCHIVE_DAYS = 119
ARTICLE_CHARS = 4_100  # about 700 words
ON_WATCHLIST = 0.35  # the share of articles that are about a watched company

SYLLABLES = (
    "Al", "Bre", "Cor", "Dax", "El", "Fen", "Gub", "Hux", "Ix", "Jor", "Kim", "Lum", "Mor", "Nev", "Os",
)  # fmt: skip
MIDDLES = ("a", "e", "i", "o", "u", "ara", "eri", "ino", "ova", "ula", "ami", "eto", "isa", "odi", "une")
ENDINGS = (
    "bex", "cor", "dia", "fex", "gon", "lix", "mar", "nex", "pod", "quin", "ris", "tek", "vant", "wyn", "zor",
)  # fmt: skip
# No name lies within another, so that a grep finds the same lines however long the watchlist.
NAMES = ["".join(parts) for parts in product(SYLLABLES, MIDDLES, ENDINGS)]
STORIES = (
    ("{0} raises ${2} million", "{0} has raised ${2} million in a Series B round led by {1} Capital."),
    ("{0} launches {1}", "{0} today launched {1}, a scheduling service for {2} kinds of clinics."),
    ("{0} to acquire {1}", "{0} agreed to acquire {1} Systems for ${2} million in cash."),
    ("{0} partners with {1}", "{0} announced a partnership with {1} Bank that covers {2} branches."),
)
SUBJECTS = ("The team", "One customer", "An analyst", "The board", "A supplier", "The sales group")
VERBS = ("expects", "described", "has seen", "plans for", "asked about", "pointed to")
OBJECTS = ("steady demand", "a longer sales cycle", "lower costs", "more training", "wider use", "new rules")
ENDS = ("in the north of the country", "over the next year", "in small shops", "as the market grows")


def article(name: str, story: int, published: date, chance: random.Random) -> dict[str, str]:
    details = name, chance.choice(NAMES) + "ia", chance.randrange(10, 900)
    title, text = (part.format(*details) for part in STORIES[story])
    while len(text) < ARTICLE_CHARS:
        words = (" ".join(map(chance.choice, (SUBJECTS, VERBS, OBJECTS, ENDS))) for _ in range(3))
        text += "\n\n" + ". ".join(words) + "."
    url = f"https://wire.example/{chance.getrandbits(48):x}"
    return {"url": url, "title": title, "published": str(published), "text": text[: ARTICLE_CHARS - 1] + "."}


def weeks_of_news(folder: Path, competitors: int) -> Path:
    """A watchlist, an export, and an archive of twenty articles a competitor over seventeen weeks."""
    chance = random.Random(0)
    names = NAMES[:competitors]

    def articles() -> Iterator[dict[str, str]]:
        for _ in range(20 * competitors):
            name = chance.choice(names) if chance.random() < ON_WATCHLIST else chance.choice(NAMES) + "um"
            day = MONDAYS[1] - timedelta(1 + chance.randrange(ARCHIVE_DAYS))
            yield article(name, chance.randrange(len(STORIES)), day, chance)

    return _lay_out(folder, names, articles())


def four_articles_each(folder: Path, competitors: int, with_news: int | None = None) -> Path:
    chance = random.Random(0)
    names = NAMES[:competitors]
    days = [MONDAYS[0] - timedelta(1 + story) for story in range(len(STORIES))]
    return _lay_out(
        folder,
        names,
        (
            article(name, *numbered_day, chance)
            for name in names[:with_news]
            for numbered_day in enumerate(days)
        ),
    )


def _lay_out(folder: Path, names: list[str], articles: Iterator[dict[str, str]]) -> Path:
    for part in ("data/news", "data/market", "notes"):
        (folder / part).mkdir(parents=True)
    rows = [
        f"{name},{1 if n % 20 == 0 else 2 if n % 4 == 0 else 3},Business software"
        for n, name in enumerate(names)
    ]
    (folder / "competitors.csv").write_text("\n".join(["name,tier,description", *rows]))
    figures = [
        f"{name},{2023 + n // 4} Q{n % 4 + 1},{9_000_000 + n * 137_000},USD"
        for name in names
        for n in range(10)
    ]
    (folder / "data/market/export.csv").write_text("\n".join(["Company,Period,Revenue,Currency", *figures]))
    (folder / "notes/sales.md").write_text(
        "".join(f"- {name} came up in two deals last month.\n" for name in names)
    )
    with (folder / "data/news/news.jsonl").open("w") as file:
        file.writelines(json.dumps(row) + "\n" for row in articles)
    return folder
