"""The agent's task of searching for the cells of a comparison that are unknown."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import Literal

from pydantic import BaseModel

from rivalbrief.classify.stage import is_pending, stage_of
from rivalbrief.domain.comparison import Cell
from rivalbrief.domain.scope import Competitor
from rivalbrief.questions.parse import ParsedQuestion, parse_question
from rivalbrief.questions.search import QuestionSearch
from rivalbrief.questions.task import MOST_FOUND, citable_passages
from rivalbrief.research.agent.task import Citable, Listing
from rivalbrief.research.features.cells import LOOK_BACK, CompanyReader
from rivalbrief.research.writing import WritingTask, WrittenClaim, write_from_facts
from rivalbrief.text.markup import one_line
from rivalbrief.text.words import fold
from rivalbrief.verify.evidence import Subject

FIRST_SHOWN = 3  # passages for each feature, in the first message


# The schema of the model's reply. A docstring here would be sent to the model.
class FoundCell(BaseModel):
    feature: str
    passage: int
    status: Literal["yes", "no"]


class FoundCells(BaseModel):
    cells: list[FoundCell]


class FeatureTask(WritingTask[FoundCells]):
    """Shows the agent passages on one rival's unknown features, and lets it search for better ones."""

    def __init__(self, reader: CompanyReader, rival: Competitor, features: Sequence[str]) -> None:
        services = reader.services
        budget = services.budget.for_competitor(rival.name)
        super().__init__(services, budget, "comparer", FoundCells, [rival], {"search_news"})
        self._reader, self._features = reader, {fold(feature): feature for feature in features}
        self._scope = self._question(f"What features does {rival.name} offer?")
        self.live_search = QuestionSearch(services, self._scope, (), budget, live=True)
        self._searching = threading.Lock()

    def search(self, competitor: str, query: str) -> Listing:
        """Search the rival's articles, and the web if it is set up, for passages."""
        with self._searching:
            return Listing([self.line(fact) for fact in self._found(self.live_search, query)[:MOST_FOUND]])

    def find(self) -> list[Cell]:
        """Return the agent's cells that pass the checks. Raises `ServiceError`, `BudgetError`."""
        [rival], features = self.rivals, list(self._features.values())
        stored = QuestionSearch(self.services, self._scope, (), self.budget, live=False)
        found = [self._found(stored, f"{rival.name} {feature}")[:FIRST_SHOWN] for feature in features]
        facts = {fact.text: fact for turn in zip_longest(*found) for fact in turn if fact}
        if not (facts or self.uses_agent):
            return []
        heading = [f"Company: {rival.name}", f"Features: {'; '.join(features)}", ""]
        company = self.services.workspace.settings.company
        return write_from_facts(self, heading, list(facts.values()), self._claims, company).passed

    def _question(self, text: str) -> ParsedQuestion:
        day, embedder = self._reader.day, self.services.embedder
        days = {"today": day, "last_day": day, "since": day - LOOK_BACK}
        return parse_question(one_line(text), (), embedder, about=self.rivals, **days)

    def _found(self, search: QuestionSearch, query: str) -> list[Citable]:
        """Return a search's passages from public articles whose move the team did not drop."""
        hits = search.hits(replace(self._question(query), window=self._scope.window))
        public = [hit.candidate for hit in hits if hit.candidate.document.is_public]
        return citable_passages([one for one in public if one.document.url not in self._reader.dropped])

    def _claims(self, reply: FoundCells, facts: Mapping[int, Citable]) -> Iterator[WrittenClaim[Cell]]:
        """Yield each cell as a statement that its passage must bear out. A promise or a rumour is none."""
        [rival] = self.rivals
        for found in reply.cells:
            feature, fact = self._features.get(fold(found.feature)), facts.get(found.passage)
            if not (feature and fact and (passage := fact.passage)):
                continue
            if stage_of(passage.quote) == "rumoured" or (found.status == "yes" and is_pending(passage.quote)):
                continue
            yield WrittenClaim(
                self._reader.cell_from(passage, feature, found.status),
                f"{rival.name} {'offers' if found.status == 'yes' else 'does not offer'} {feature}.",
                rival.name,
                (),
                quote=passage.quote,
                before=Subject(rival).text_before(passage.document, passage.span[0]),
                names=(rival.name, *rival.aliases, feature),
            )
