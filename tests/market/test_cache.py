import subprocess
import sys
from datetime import date

import pytest

from rivalbrief.domain.scope import Competitor
from rivalbrief.market import cache

EXPORT = "company,year,revenue\nAcme,2024,5\n"


def revenue(market):
    return [figure.value for figure in market.figures(Competitor(name="Acme"))]


@pytest.fixture
def loads(monkeypatch):
    """The names of the exports that were really read."""
    names, load = [], cache.load_export
    monkeypatch.setattr(
        cache, "load_export", lambda *arguments: names.append(arguments[1]) or load(*arguments)
    )
    return names


def test_only_a_changed_file_or_setting_is_read_again(market_of, loads, tmp_path):
    market_of({"a.csv": EXPORT, "b.csv": EXPORT.replace("2024", "2023")})
    assert revenue(market_of({"a.csv": EXPORT})) == [5, 5]
    assert revenue(market_of({"a.csv": EXPORT.replace("5", "6")})) == [6, 5]
    assert revenue(market_of(None, '[market.files."b.csv"]\nscale = "thousands"')) == [6, 5000]
    assert loads == ["a.csv", "b.csv", "a.csv", "b.csv"]
    assert len(list(tmp_path.glob(".rivalbrief/cache/market/*"))) == 4


@pytest.mark.parametrize("suffix", ["json", "parquet"])
def test_a_damaged_cache_is_rebuilt(market_of, tmp_path, suffix):
    market_of(EXPORT)
    (path,) = tmp_path.glob(f".rivalbrief/cache/market/*.{suffix}")
    path.write_bytes(path.read_bytes()[:40])
    assert revenue(market_of()) == [5]


def test_settings_for_no_file_and_a_dead_link_are_pointed_out(market_of, tmp_path):
    market_of({"a.csv": EXPORT.replace("5", "5M"), "~$a.xlsx": "lock", "README.md": "# About"})
    (tmp_path / "data/market/gone.csv").symlink_to(tmp_path / "nowhere")
    unmatched, dead = market_of(None, '[market.files."b.csv"]').warnings(date(2025, 1, 6))
    assert "matches no file" in unmatched
    assert dead.startswith("gone.csv is not a file")


def test_two_processes_load_at_once(tmp_path):
    root = tmp_path / "it's [ours]"
    (root / "data/market").mkdir(parents=True)
    (root / "data/market/a.csv").write_text(EXPORT + "".join(f"Firm {n},2024,{n}\n" for n in range(5_000)))
    command = [sys.executable, "-m", "rivalbrief", "market", "Acme", "--json", "-w", root]
    runs = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(2)]
    assert ['"value": 5,' in run.communicate()[0] for run in runs] == [True, True]
