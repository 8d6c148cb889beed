"""`rivalbrief ask` and `rivalbrief search`: answering a question, and showing what a news search finds."""

import json
import sys
from datetime import date
from pathlib import Path
from typing import Any, Literal

import click

from rivalbrief.cli.console import (
    EXIT_WITH_GAPS,
    Day,
    as_of_option,
    audience_option,
    json_option,
    model_option,
    progress_bars,
    terminal_safe,
    workspace_option,
)


@click.command("ask", short_help="Answer a question across rivals and time, with citations.")
@click.argument("words", metavar="QUESTION", nargs=-1, required=True)
@workspace_option
@as_of_option
@click.option("--since", type=Day(), help="Search from this day on, whatever period the question names.")
@audience_option
@model_option
@json_option
def ask_command(
    words: tuple[str, ...],
    folder: Path,
    as_of: date | None,
    since: date | None,
    audience: Literal["internal", "external"],
    model: str | None,
    as_json: bool,
) -> None:
    """Answer QUESTION from stories, articles, prices, figures, deals and notes.

    The companies and the period are taken from the question, and shown. Nothing is published.

    \b
    Examples:
      rivalbrief ask "Which competitors cut jobs this year?"
      rivalbrief ask "What does Acme's Pro plan cost?" --json
    """
    from rivalbrief.pipeline.run_question import ask
    from rivalbrief.report.plain import answer_text
    from rivalbrief.workspace.folder import Workspace

    with progress_bars() as progress:
        answer = ask(Workspace.open(folder, model), " ".join(words), as_of, since, audience, progress)
    click.echo(answer.model_dump_json(indent=1) if as_json else answer_text(answer))
    sys.exit(EXIT_WITH_GAPS if answer.gaps else 0)


@click.command("search", short_help="Show what the news search finds and drops.")
@click.argument("competitor")
@click.argument("query")
@workspace_option
@as_of_option
@click.option("--since", type=Day(), help="Start the window on this day. By default 30 days back.")
@audience_option
@json_option
def search_command(
    competitor: str,
    query: str,
    folder: Path,
    as_of: date | None,
    since: date | None,
    audience: Literal["internal", "external"],
    as_json: bool,
) -> None:
    """Show what the agent's news search returns for QUERY, and what it drops and why.

    Use it to fix a watchlist row: add an alias, a description or a phrase to exclude.

    \b
    Examples:
      rivalbrief search Acme funding
      rivalbrief search Acme "price cut" --as-of 2026-03-16 --json
    """
    from rivalbrief.pipeline.lifecycle import open_run
    from rivalbrief.pipeline.request import Request
    from rivalbrief.research.services import require_news
    from rivalbrief.research.state import ResearchState, retrieved_path
    from rivalbrief.workspace.folder import Workspace

    workspace = Workspace.open(folder).without_model()
    request = Request(competitor, as_of, since, audience=audience)
    with progress_bars() as progress, open_run(workspace, request, "research", progress) as run:
        plan, services = run.plan, run.services
        require_news(services)
        found = ResearchState(services, plan.assignments[0]).search.search(query, "user")
        warnings = [*plan.warnings, *services.sources.warnings, *services.search.ranker.warnings]
    answer: dict[str, Any] = {
        "competitor": plan.assignments[0].competitor.name,
        "window": plan.window.model_dump(mode="json"),
        "results": [
            article.model_dump(mode="json", include={"url", "title", "published", "source"})
            | {"path": retrieved_path(article), "score": round(found.scores[article.id], 3)}
            | {"passage": " ".join(found.passages.get(article.id, "").split())[:400]}
            for article in found.documents
        ],
        "dropped": [drop.model_dump() for drop in found.drops],
        "problems": [workspace.redact(gap) for gap in found.gaps],
        "warnings": [workspace.redact(warning) for warning in warnings],
    }
    click.echo(json.dumps(answer, indent=2, ensure_ascii=False) if as_json else _search_text(answer))
    sys.exit(EXIT_WITH_GAPS if found.gaps else 0)


def _search_text(answer: dict[str, Any]) -> str:
    """Write a search's results, dropped articles, gaps and warnings as text for a terminal."""
    window = answer["window"]
    lines = [f"{answer['competitor']}, {window['start']} to {window['end']}: {len(answer['results'])} found"]
    for result in answer["results"]:
        lines.append(f"  {result['score']:.2f}  {result['published']}  {result['title']}")
        lines.append(f"        {result['url']}")
        if result["passage"] != result["title"]:
            lines.append(f"        {result['passage']}")
    if answer["dropped"]:
        lines += ["", f"{len(answer['dropped'])} dropped"]
    for drop in answer["dropped"]:
        lines += [f"  {drop['title']}", f"        {drop['url']}", f"        {drop['reason']}"]
    lines += [f"Gap: {problem}" for problem in answer["problems"]]
    lines += [f"Note: {warning}" for warning in answer["warnings"]]
    return "\n".join(map(terminal_safe, lines))
