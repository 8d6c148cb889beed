import json

import pytest

from benchmarks.quality.__main__ import main

ARTICLES = [
    (
        "2025-09-16",
        "Northwind to buy Contoso",
        {"relation": "event", "type": "acquisition", "story": "deal", "weight": 3},
    ),
    ("2025-09-17", "Northwind lays off 200", {"relation": "namesake"}),
    (
        "2025-09-23",
        "Northwind raises $5M",
        {"relation": "event", "type": "product", "story": "round", "weight": 1},
    ),
    ("2025-09-24", "A quiet week", {"relation": "event", "type": "legal", "story": "unseen", "weight": 2}),
]


@pytest.fixture
def arguments(tmp_path):
    (tmp_path / "news").mkdir()
    with (tmp_path / "news/a.jsonl").open("w") as news, (tmp_path / "labels").open("w") as labels:
        for day, title, label in ARTICLES:
            place = {"url": f"https://wire.example/{day}", "published": day}
            print(json.dumps(place | {"title": title, "text": f"{title}."}), file=news)
            print(json.dumps(place | label | {"competitor": "Northwind"}), file=labels)
    (tmp_path / "watchlist").write_text("name\nNorthwind\n")
    options = [f"--{name}={tmp_path / name}" for name in ("labels", "watchlist")]
    return [str(tmp_path / "news"), *options, "--embeddings=none", "--errors"]


@pytest.mark.parametrize("labels_beside_articles", [False, True])
def test_the_benchmark_counts_each_kind_of_mistake(arguments, labels_beside_articles, tmp_path, capsys):
    if labels_beside_articles:
        (tmp_path / "news/labels.jsonl").write_text((tmp_path / "labels").read_text())
    main(arguments)
    *errors, figures = capsys.readouterr().out.splitlines()
    assert [each.split()[0] for each in errors] == ["missed", "namesake"]
    expected = {"events": 3, "precision": 0.667, "recall": 0.667, "typed": 0.5, "quotes": 1.0}
    expected |= {"useful": 0.667, "major": 1.0, "wanted": 0.5, "top": 0.333, "top_noise": 1}
    assert json.loads(figures).items() >= expected.items()


def test_a_partly_checked_week_is_not_scored(arguments, tmp_path):
    (tmp_path / "news/notes.jsonl").write_text('{"note": "not an article"}\n')
    with pytest.raises(SystemExit, match=r"cannot be scored: data/news/notes\.jsonl"):
        main(arguments)
