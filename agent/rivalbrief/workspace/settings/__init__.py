"""Typed settings: every table of `rivalbrief.toml`."""

from typing import Literal, NamedTuple, Self

from pydantic import Field, model_validator

from rivalbrief.workspace.settings.checks import CheckSettings
from rivalbrief.workspace.settings.company import CompanySettings
from rivalbrief.workspace.settings.embeddings import EmbeddingSettings
from rivalbrief.workspace.settings.limits import LimitSettings
from rivalbrief.workspace.settings.market import MarketSettings
from rivalbrief.workspace.settings.model import ModelSettings
from rivalbrief.workspace.settings.operations import DeliverySettings, ScheduleSettings
from rivalbrief.workspace.settings.output import OutputSettings
from rivalbrief.workspace.settings.research import Fetch, Order, ResearchSettings
from rivalbrief.workspace.settings.section import Encoding, Section
from rivalbrief.workspace.settings.sources import SourceSettings
from rivalbrief.workspace.settings.workers import WorkerSettings


class Dials(NamedTuple):
    """How one tier is researched, with every default filled in."""

    order: Order
    fetch: Fetch


class Settings(Section):
    """The whole of `rivalbrief.toml`."""

    format: Literal[1] = 1
    """The version of this file's format."""
    encodings: dict[str, Encoding] = Field(default_factory=dict)
    """Encodings by path or pattern, where the guess is wrong: `{ "competitors.csv" = "cp1250" }`."""
    company: CompanySettings = CompanySettings()
    model: ModelSettings = ModelSettings()
    research: ResearchSettings = ResearchSettings()
    sources: SourceSettings = SourceSettings()
    market: MarketSettings = MarketSettings()
    embeddings: EmbeddingSettings = EmbeddingSettings()
    checks: CheckSettings = CheckSettings()
    limits: LimitSettings = LimitSettings()
    workers: WorkerSettings = WorkerSettings()
    output: OutputSettings = OutputSettings()
    schedule: ScheduleSettings = ScheduleSettings()
    delivery: DeliverySettings = DeliverySettings()

    @model_validator(mode="after")
    def _dials_have_their_model(self) -> Self:
        research = self.research
        chosen = {research.queries, research.order, research.fetch, *research.tier_order.values()}
        if not self.model.name and (needy := chosen & {"scoped", "plan", "react", "lazy", "both"}):
            raise ValueError(
                f'[research] "{min(map(str, needy))}" needs a model: set RIVALBRIEF_MODEL or remove it'
            )
        return self

    def dials(self, tier: int) -> Dials:
        research = self.research
        by_tier = {int(key): order for key, order in research.tier_order.items()}
        order = by_tier.get(tier) or research.order or ("react" if self.model.name else "fixed")
        if order == "fixed" or research.queries == "fixed":
            return Dials(order, "eager")
        return Dials(order, research.fetch or "both")
