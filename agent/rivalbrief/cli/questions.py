"""`rivalbrief ask`."""

import json
import sys
from datetime import date
from pathlib import Path
from typing import Any, Literal

import click

from rivalbrief.cli.console import (
    Day,
    as_of_option,
    audience_option,
    json_option,
    model_option,
    workspace_option,
)
from rivalbrief.cli.run import GAPS

# `rivalbrief search`.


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
    from rivalbrief.cli.console import progress_bars
    from rivalbrief.pipeline.request import Request, assign
    from rivalbrief.research.services import open_services, require_news
    from rivalbrief.research.state import ResearchState, retrieved_path
    from rivalbrief.workspace.folder import Workspace

    workspace = Workspace.open(folder).without_model()
    plan = assign(workspace, Request(competitor, as_of, since, audience=audience))
    with (
        progress_bars() as progress,
        open_services(
            workspace, plan.watchlist, plan.before, audience=audience, progress=progress
        ) as services,
    ):
        require_news(services)
        found = ResearchState(services, plan.assignments[0]).search.search(query, "user")
        warnings = [*plan.warnings, *services.sources.warnings, *services.search.ranker.warnings]
    answer: dict[str, Any] = {
        "competitor": plan.assignments[0].competitor.name,
        "window": plan.window.model_dump(mode="json"),
        "results": [
            each.model_dump(mode="json", include={"url", "title", "published", "source"})
            | {"path": retrieved_path(each), "score": round(found.scores[each.id], 3)}
            | {"passage": " ".join(found.passages.get(each.id, "").split())[:400]}
            for each in found.documents
        ],
        "dropped": [drop.model_dump() for drop in found.drops],
        "problems": [workspace.redact(gap) for gap in found.gaps],
        "warnings": [workspace.redact(warning) for warning in warnings],
    }
    click.echo(json.dumps(answer, indent=2, ensure_ascii=False) if as_json else _in_words(answer))
    sys.exit(GAPS if found.gaps else 0)


def _in_words(answer: dict[str, Any]) -> str:
    window = answer["window"]
    lines = [f"{answer['competitor']}, {window['start']} to {window['end']}: {len(answer['results'])} found"]
    for each in answer["results"]:
        lines += [f"  {each['score']:.2f}  {each['published']}  {each['title']}", f"        {each['url']}"]
        if each["passage"] != each["title"]:
            lines.append(f"        {each['passage']}")
    if answer["dropped"]:
        lines += ["", f"{len(answer['dropped'])} dropped"]
    for each in answer["dropped"]:
        lines += [f"  {each['title']}", f"        {each['url']}", f"        {each['reason']}"]
    lines += [f"Gap: {each}" for each in answer["problems"]] + [
        f"Note: {each}" for each in answer["warnings"]
    ]
    return "\n".join("".join(char if char.isprintable() else " " for char in line) for line in lines)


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
    from rivalbrief.cli.console import progress_bars
    from rivalbrief.pipeline.run_question import ask
    from rivalbrief.report.plain import answer_text
    from rivalbrief.workspace.folder import Workspace

    with progress_bars() as progress:
        answer = ask(Workspace.open(folder, model), " ".join(words), as_of, since, audience, progress)
    click.echo(answer.model_dump_json(indent=1) if as_json else answer_text(answer))
    sys.exit(GAPS if answer.gaps else 0)
