"""A small workspace for tests of whole runs."""

import json
from pathlib import Path
from typing import Any

from click.testing import CliRunner, Result

import rivalbrief
from rivalbrief.cli import main
from rivalbrief.domain.report import CompetitorReport, Report
from tests.support.servers import Server
from tests.support.tavily import KEY

WEEK_1, WEEK_2, WEEK_3 = "2026-03-09", "2026-03-16", "2026-03-23"
MODEL_KEY = "sk-scripted-model-key"
BODY = "Nobody at the company would discuss the weather in the harbour district."

FUNDING = "Northwind has raised $50 million in a Series B round led by Harbor Capital."
LAUNCH = "Northwind today launched Breeze, a card reader for market stalls."
PRICE = "Northwind set the price of Breeze at $29 a month, starting in April."
DEAL = "Contoso agreed to acquire Tailspin for $200 million in cash."
HIRE = "Fabrikam appointed Dana Reyes as its chief financial officer."
TITLES = {
    FUNDING: "Northwind closes $50M Series B",
    LAUNCH: "Northwind launches Breeze",
    PRICE: "Northwind sets price of Breeze at $29 a month",
    DEAL: "Contoso to acquire Tailspin",
    HIRE: "Fabrikam appoints Dana Reyes as CFO",
}


def article(lead: str, published: str | None = "2026-03-04", **changes: str) -> dict[str, Any]:
    title = changes.get("title") or TITLES[lead]
    url = "https://news.example/" + "".join(char if char.isalnum() else "-" for char in title.lower())
    return {"url": url, "title": title, "text": f"{lead}\n\n{BODY}", "published": published} | changes


class Team:
    """Watches Northwind, Contoso and Fabrikam, all in tier 2 unless the watchlist is written again."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._settings = {"checks.local_model": "off", "limits.backoff_seconds": 0, "limits.attempts": 2}
        self._variables: dict[str, str] = {}
        self.set()
        self.watch("Northwind,2", "Contoso,2", "Fabrikam,2")

    def write(self, name: str, text: str) -> Path:
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return path

    def watch(self, *rows: str) -> None:
        self.write("competitors.csv", "\n".join(["name,tier", *rows]))

    def set(self, **settings: Any) -> None:
        """Settings by dotted key, with two underscores for each dot."""
        self._settings |= {key.replace("__", "."): value for key, value in settings.items()}
        self.write(
            "rivalbrief.toml",
            "".join(f"{key} = {json.dumps(value)}\n" for key, value in self._settings.items()),
        )

    def env(self, **variables: str) -> None:
        self._variables |= variables
        self.write(".env", "".join(f"{name}={value}\n" for name, value in self._variables.items()))

    def use_model(self, server: Server) -> None:
        self.env(RIVALBRIEF_MODEL="scripted", OPENAI_BASE_URL=f"{server.url}/v1", OPENAI_API_KEY=MODEL_KEY)

    def use_tavily(self, server: Server) -> None:
        self.env(TAVILY_API_KEY=KEY, TAVILY_BASE_URL=server.url)
        self.set(sources__tavily__requests_per_minute=100_000)

    def archive(self, *articles: dict[str, Any], name: str = "news.jsonl") -> None:
        self.write(f"data/news/{name}", "".join(json.dumps(row) + "\n" for row in articles))

    def export(self, name: str = "export.csv", base: int = 1_000_000) -> None:
        """Twelve quarters of Northwind's revenue, to the end of 2025."""
        rows = [f"Northwind,{2023 + n // 4} Q{n % 4 + 1},{base + n * 1000},USD" for n in range(12)]
        self.write(f"data/market/{name}", "\n".join(["Company,Period,Revenue,Currency", *rows]))

    def run(self, as_of: str | None = WEEK_1, competitor: str | None = None, **options: Any) -> Report:
        return rivalbrief.run(self.root, competitor, as_of, **options)

    def cli(self, *arguments: str) -> Result:
        return CliRunner().invoke(main, [*arguments, "-w", str(self.root)], catch_exceptions=False)

    def read(self, name: str = "brief.md", as_of: str = WEEK_1) -> str:
        return (self.root / "reports" / as_of / name).read_text("utf-8")

    def trace(self, kind: str, as_of: str = WEEK_1) -> list[dict[str, Any]]:
        steps = map(json.loads, self.read("trace.jsonl", as_of).splitlines())
        return [step for step in steps if step.get("kind") == kind]

    def written(self, *folders: str) -> str:
        """All the text under these folders; by default, all that people and later agents read."""
        paths = [
            path for folder in folders or ("reports", "notes") for path in (self.root / folder).rglob("*")
        ]
        return "\n".join(path.read_text("utf-8", "replace") for path in paths if path.is_file())


def of(report: Report, name: str = "Northwind") -> CompetitorReport:
    return next(rival for rival in report.competitors if rival.name == name)


def quotes(report: Report) -> set[str]:
    return {event.evidence[0].quote for event in report.events}


def statuses(report: Report) -> list[str]:
    return [rival.status for rival in report.competitors]
