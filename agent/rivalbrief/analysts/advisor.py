"""The "so what for us": a model's reading of the top moves, held to the checked events and our profile."""

import re

from pydantic import BaseModel

from rivalbrief.domain.errors import BudgetError, ServiceError
from rivalbrief.domain.news import Analysis, Event, Withheld
from rivalbrief.domain.report import Report
from rivalbrief.models.protocols import Asker
from rivalbrief.verify.analysis import objection
from rivalbrief.workspace.settings.company import CompanySettings

MOST_MOVES = 8  # a few more than the brief leads with, since it spreads its places over competitors
LONGEST_QUOTE = 500
OUR_DEED = re.compile(
    r"\bwe(?:(?:['’]re| are)(?: now)? \w+ing|(?:['’]ve| have)?(?: now| just)? (?!need)\w+ed)\b", re.I
)


class Reading(BaseModel):
    move: int
    so_what: str
    action: str


class Advice(BaseModel):
    readings: list[Reading]


def advise(report: Report, company: CompanySettings, asker: Asker) -> Report:
    """The report with analysis on its top moves, from one call. Analysis that fails its check is withheld."""
    moves = [event for event in report.events if event.type != "other"][:MOST_MOVES]
    if not moves or not company.profile or report.audience == "external":
        return report
    try:
        advice = asker.ask("advisor", _question(company, moves), Advice)
    except (ServiceError, BudgetError) as error:
        return report.model_copy(update={"warnings": (*report.warnings, f'There is no "so what": {error}.')})
    advised, withheld = {}, list(report.withheld)
    for reading in advice.readings:
        if not 1 <= reading.move <= len(moves) or not reading.so_what.strip():
            continue
        event = moves[reading.move - 1]
        if reason := _objection(reading, event, company):
            withheld.append(Withheld(competitor=event.competitor, what="analysis", reason=reason))
        else:
            analysis = Analysis(so_what=reading.so_what.strip(), action=reading.action.strip())
            advised[event] = event.model_copy(update={"analysis": analysis})
    competitors = tuple(
        each.model_copy(update={"events": tuple(advised.get(event, event) for event in each.events)})
        for each in report.competitors
    )
    return report.model_copy(update={"competitors": competitors, "withheld": tuple(withheld)})


def _objection(reading: Reading, event: Event, company: CompanySettings) -> str | None:
    if OUR_DEED.search(reading.so_what) and event.competitor.split()[0] not in reading.so_what:
        return "The analysis tells of something that we did, not of what the rival's move means."
    return objection(f"{reading.so_what}\n\n{reading.action}", [event], company)


def _question(company: CompanySettings, moves: list[Event]) -> str:
    lines = [
        f"{number}. {event.competitor}, {event.stage}: {event.evidence[0].quote[:LONGEST_QUOTE]}"
        for number, event in enumerate(moves, 1)
    ]
    return "\n".join(
        [f"We are {company.name or 'a company'}. {company.profile.strip()}", "", "Moves:", *lines]
    )
