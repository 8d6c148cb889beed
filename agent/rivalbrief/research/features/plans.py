"""Reads one cell of the comparison from the plans of a stored pricing page."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from rivalbrief.classify.product_features import Entails, FeatureMatcher, stance
from rivalbrief.domain.comparison import Cell, CellStatus
from rivalbrief.domain.figures import UNREAD, PlanFeatures
from rivalbrief.domain.scope import Competitor
from rivalbrief.sources.pages.history import History
from rivalbrief.sources.pages.moves import monthly_cost
from rivalbrief.sources.pages.stored import stored_histories
from rivalbrief.text.sentences import Span
from rivalbrief.verify.injection import find_instructions
from rivalbrief.workspace.folder import Workspace

LONGEST_LINE = 300  # characters
UNKNOWN_MARK = re.compile(r": [^\x00-\x7f∞]{1,3}$")  # as a dash becomes in the wrong encoding
LONGEST_DESCRIPTION = 4  # lines under a plan's name, price included, where it has no list


@dataclass(frozen=True)
class StoredPage:
    """A company's page as it was last seen, with its plans in order of price, the cheapest first."""

    history: History
    plans: Sequence[PlanFeatures]
    seen: date

    def cell(self, company: str, matcher: FeatureMatcher, entails: Entails) -> Cell | None:
        """Return what the plans say of a feature, if anything.

        It is a yes with the cheapest plan that lists it, whatever the plans that build on that one leave
        unsaid. It is a no only if the dearest plan is marked as lacking it.
        """
        lines = list(dict.fromkeys(line for plan in self.plans for line in (*plan.included, *plan.excluded)))
        spans = {line: span for line in lines if (span := matcher.find(line, is_line=True))}
        if not spans:
            spans = dict(matcher.confirm(lines, entails))

        def cell(status: CellStatus, quote: str, plan: str = "") -> Cell:
            known = {"plan": plan, "quote": quote, "url": self.history.url, "seen": self.seen}
            return Cell(competitor=company, feature=matcher.feature, status=status, origin="page", **known)

        for plan in self.plans:
            if quote := _plainest(_saying("yes", plan.included, spans), spans):
                return cell("yes", quote, plan.plan)
        for plan in self.plans[-1:]:
            if quote := _plainest([line for line in plan.excluded if line in spans], spans):
                return cell("no", f"{quote} [marked as not included in {plan.plan}]")
            if quote := _plainest(_saying("no", plan.included, spans), spans):
                return cell("no", quote)
        return None


def stored_plans(workspace: Workspace, company: Competitor, day: date) -> list[StoredPage]:
    """Return a company's pages as they stood on a day. Raises `InputError` for a damaged snapshot.

    Only the last snapshot is stored, so a later one serves if the page has not changed since.
    """
    pages, morning_after = [], day + timedelta(1)
    for history in stored_histories(workspace, company, day):
        first_seen = history.tables[0].since if history.tables else history.as_of
        changed = [change.published for change in history.changes if change.change and change.published]
        if max([first_seen, *changed]) <= morning_after:
            pages.append(StoredPage(history, _in_order(history), min(history.as_of, morning_after)))
    return pages


def _in_order(history: History) -> list[PlanFeatures]:
    """Return a page's plans by price or, if a price was not read, as the page has them."""
    listed, offers = {plan.plan: plan for plan in history.features}, history.offers
    if all(offer.written != UNREAD for offer in offers):
        offers = tuple(sorted(offers, key=monthly_cost))
    plans = []
    for name in dict.fromkeys([*(offer.plan for offer in offers), *listed]):
        plan = listed.get(name) or PlanFeatures(plan=name)
        included = plan.included or _description(history, name)
        changes = {"included": _quotable(included), "excluded": _quotable(plan.excluded)}
        plans.append(plan.model_copy(update=changes))
    return plans


def _description(history: History, plan: str) -> list[str]:
    """Return the few lines of prose under a plan's name, without its price."""
    under = [line for line in history.lines if line.label == plan][:LONGEST_DESCRIPTION]
    return [line.text for line in under if not line.plan and line.text != plan]


def _quotable(lines: Iterable[str]) -> tuple[str, ...]:
    """Leave out the lines that are long, hold instructions, or have an unknown mark for their value."""
    short = (line for line in lines if len(line) <= LONGEST_LINE)
    return tuple(line for line in short if not (UNKNOWN_MARK.search(line) or find_instructions(line)))


def _saying(status: CellStatus, lines: Iterable[str], spans: dict[str, Span]) -> list[str]:
    return [line for line in lines if line in spans and stance(line, spans[line], is_line=True) == status]


def _plainest(lines: Sequence[str], spans: dict[str, Span]) -> str:
    """Return the line that says least besides the feature, or "" if there is none."""
    return min(lines, key=lambda line: len(line) - (spans[line][1] - spans[line][0]), default="")
