"""The root of `rivalbrief.toml`, and its tables for company, checks, output and unattended runs."""

from datetime import datetime
from difflib import get_close_matches
from importlib.util import find_spec
from typing import Literal, NamedTuple, Self
from zoneinfo import available_timezones

from cronsim import CronSim, CronSimError
from pydantic import Field, SecretStr, ValidationInfo, field_validator, model_validator

from rivalbrief.domain.scope import Competitor
from rivalbrief.text.words import fold, words_in
from rivalbrief.workspace.settings import Address, Encoding, Section
from rivalbrief.workspace.settings.research import (
    EmbeddingSettings,
    Fetch,
    LimitSettings,
    ModelSettings,
    Order,
    ResearchSettings,
)
from rivalbrief.workspace.settings.sources import MarketSettings, SourceSettings
from rivalbrief.workspace.settings.subscriptions import SubscriptionSettings

_CRON_NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
_CRON_EXAMPLE = 'Write minute, hour, day of month, month and weekday: "0 7 * * 1" is Monday at 07:00'

_FORMATS = ("html", "md", "docx", "pdf", "pptx")
_FORMAT_ALIASES = {"markdown": "md", "word": "docx", "powerpoint": "pptx"}

MOST_FEATURES, LONGEST_FEATURE = 60, 80


class CompanySettings(Section):
    """Our own company. With a model and a profile, top moves get a "so what for us"."""

    name: str = ""
    """Our company's name, shown at the top of the brief."""
    profile: str = ""
    """What we sell, to whom and at what price, in a few sentences."""
    pricing_page: Address = ""
    """The address of our own pricing page, whose plans stand beside a rival's on its battlecard. Copies saved
    in `data/pages/us/` are read too."""
    priorities: tuple[str, ...] = ()
    """Topics that matter to us, such as `["EV charging", "pricing"]`. Stories on them rank higher."""
    mute: tuple[str, ...] = ()
    """Kinds of story to set aside, such as `["SDK releases", "webinars"]`, by meaning. A big story stays."""
    features: tuple[str, ...] = ()
    """The rows of `rivalbrief compare` and of a battlecard's comparison, such as `["single sign-on"]`."""
    not_rivals: tuple[str, ...] = ()
    """Companies that are never suggested as rivals. `rivalbrief suggest --dismiss` adds one."""

    @field_validator("features")
    @classmethod
    def _usable_features(cls, features: tuple[str, ...]) -> tuple[str, ...]:
        """Return the features on one line each, without repeats."""
        if len(features) > MOST_FEATURES:
            raise ValueError(f"list at most {MOST_FEATURES} features")
        if any(len(feature) > LONGEST_FEATURE or not words_in(feature) for feature in features):
            raise ValueError(f"name each feature in words, in at most {LONGEST_FEATURE} characters")
        return tuple({fold(feature): " ".join(feature.split()) for feature in features}.values())

    def as_competitor(self) -> Competitor:
        """Return our company as a row of the watchlist would be, for the readers of pages and prices."""
        pages = (self.pricing_page,) if self.pricing_page else ()
        return Competitor(name=self.name or "Us", aliases=("us",), pages=pages)


class CheckSettings(Section):
    """How a model's headlines are checked, beyond the rules that always run."""

    local_model: Literal["auto", "on", "off"] = "auto"
    """Whether a local entailment model checks them. `auto`: if the `checker` extra is installed."""
    chat_model: bool = True
    """Whether the chat model checks them too. With neither model, quotes are printed instead of headlines."""


class OutputSettings(Section):
    """Where briefs are published, and in which formats."""

    folder: str = "reports"
    """The output folder: a path in the workspace, or an absolute one such as a shared drive."""
    url: str = ""
    """The address at which readers open that folder, for links in notifications."""
    formats: tuple[str, ...] = ()
    """Any of `html`, `md`, `docx`, `pdf` (with the `pdf` extra) and, for recaps, `pptx`. By default all that
    can be written. The HTML pages are always written."""

    @field_validator("formats")
    @classmethod
    def _known_formats(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        formats = tuple(_FORMAT_ALIASES.get(name.lower(), name.lower()) for name in names)
        if unknown := [name for name in formats if name not in _FORMATS]:
            raise ValueError(f'"{unknown[0]}" is not a format. Choose from {", ".join(_FORMATS)}')
        if "pdf" in formats and not find_spec("typst"):
            raise ValueError('a PDF needs the pdf extra. In the checkout, run: pip install ".[pdf]"')
        return formats

    @property
    def written(self) -> tuple[str, ...]:
        """The formats to write: those that are set, or else all that can be written."""
        return self.formats or tuple(name for name in _FORMATS if name != "pdf" or find_spec("typst"))


class ScheduleSettings(Section):
    """When `rivalbrief schedule` runs the weekly brief, and `watch`."""

    cron: str = "0 7 * * 1"
    """Five cron fields, or a nickname such as `@weekly`. Weekday 1 is Monday; 0 and 7 are Sunday."""
    timezone: str = ""
    """A time zone such as `Europe/Berlin`. By default the machine's."""
    watch: str = ""
    """When to run `rivalbrief watch`, such as `"0 8-18/2 * * 1-5"`. By default never."""
    watch_searches: bool = False
    """Whether every `watch` also searches the web, as with `--search`. That may cost credits."""

    @field_validator("cron", "watch")
    @classmethod
    def _five_fields(cls, cron: str, info: ValidationInfo) -> str:
        if info.field_name == "watch" and not cron.strip():
            return ""
        fields = _CRON_NICKNAMES.get(cron.strip().lower(), cron).split()
        if len(fields) != 5:
            raise ValueError(f"{cron!r} does not have five fields. {_CRON_EXAMPLE}")
        if {"L", "#"} & set((fields[2] + fields[4]).upper()):
            raise ValueError(f"{cron!r} uses L or #, which cron does not know. {_CRON_EXAMPLE}")
        try:
            next(CronSim(" ".join(fields), datetime(2000, 1, 1)))
        except (CronSimError, StopIteration) as error:
            raise ValueError(f"{cron!r}: {str(error).lower() or 'no day matches'}. {_CRON_EXAMPLE}") from None
        return " ".join(fields)

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str) -> str:
        if not name or name in (zones := available_timezones()):
            return name
        by_city = sorted(zone for zone in zones if zone.lower().endswith(name.lower().replace(" ", "_")))
        close = by_city or get_close_matches(name, zones, n=1, cutoff=0.7) or ["Europe/Berlin"]
        raise ValueError(f"{name!r} is not a time zone. Write a name such as {close[0]}")


class DeliverySettings(Section):
    """Who is notified of a brief, through Apprise."""

    urls: tuple[SecretStr, ...] = ()
    """Apprise addresses that get each weekly brief. Also `RIVALBRIEF_DELIVERY_URLS`, separated by spaces."""
    alert_urls: tuple[SecretStr, ...] = ()
    """Addresses notified of a failed run or of gaps. By default `urls`. Also `RIVALBRIEF_ALERT_URLS`."""
    hold: bool = False
    """Whether to publish each weekly brief as a draft, and send nothing until `rivalbrief send`."""


class WebSettings(Section):
    """The web app of `rivalbrief serve`, where a team hosts it."""

    url: Address = ""
    """The address at which the team opens the app, for links in messages."""
    hosts: tuple[str, ...] = ()
    """Further names that the app answers to, such as a proxy's: `["briefs.example.com"]`."""

    @field_validator("hosts")
    @classmethod
    def _bare_names(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        for name in names:
            if not name or set(name) & set("/*@ ") or name.count(":") == 1:
                raise ValueError(f'"{name}" is not a name. Write it like briefs.example.com, with no port')
        return names


class Dials(NamedTuple):
    """The `order` and `fetch` with which one tier is researched, with defaults filled in."""

    order: Order
    fetch: Fetch


class Settings(Section):
    """The whole of `rivalbrief.toml`."""

    format: Literal[1] = 1
    """The version of this file's format."""
    encodings: dict[str, Encoding] = Field(default_factory=dict)
    """File encodings by path or pattern, where the guess is wrong: `{ "competitors.csv" = "cp1250" }`."""
    company: CompanySettings = CompanySettings()
    model: ModelSettings = ModelSettings()
    research: ResearchSettings = ResearchSettings()
    sources: SourceSettings = SourceSettings()
    market: MarketSettings = MarketSettings()
    embeddings: EmbeddingSettings = EmbeddingSettings()
    checks: CheckSettings = CheckSettings()
    limits: LimitSettings = LimitSettings()
    output: OutputSettings = OutputSettings()
    web: WebSettings = WebSettings()
    schedule: ScheduleSettings = ScheduleSettings()
    delivery: DeliverySettings = DeliverySettings()
    subscriptions: tuple[SubscriptionSettings, ...] = ()
    """One `[[subscriptions]]` table for each audience that gets alerts, or its own part of the brief."""

    @field_validator("subscriptions")
    @classmethod
    def _distinct_names(cls, tables: tuple[SubscriptionSettings, ...]) -> tuple[SubscriptionSettings, ...]:
        names = [table.name.casefold() for table in tables]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise ValueError(f'two are named "{repeated[0]}". Give each a name of its own')
        return tables

    @model_validator(mode="after")
    def _has_a_model_if_research_needs_one(self) -> Self:
        research = self.research
        chosen = {research.queries, research.order, research.fetch, *research.tier_order.values()}
        if not self.model.name and (need_model := chosen & {"scoped", "plan", "react", "lazy", "both"}):
            raise ValueError(
                f'[research] "{min(map(str, need_model))}" needs a model: set RIVALBRIEF_MODEL or remove it'
            )
        return self

    @property
    def uses_agent(self) -> bool:
        """Whether the agent may research any tier. If not, the model need not be able to call tools."""
        return any(self.dials(tier, singled_out=True).order == "react" for tier in (1, 2, 3))

    def dials(self, tier: int, singled_out: bool = False) -> Dials:
        """Return the `order` and `fetch` for a competitor of a tier, with defaults filled in.

        By default the agent researches tier 1, any competitor that is `singled_out`, and all of them if
        `fetch` or `queries` has the model search.
        """
        research = self.research
        by_tier = {int(key): order for key, order in research.tier_order.items()}
        model_searches = research.fetch in ("lazy", "both") or research.queries == "scoped"
        gets_agent = self.model.name and (tier == 1 or singled_out or model_searches)
        order = by_tier.get(tier) or research.order or ("react" if gets_agent else "fixed")
        if order == "fixed" or research.queries == "fixed":
            return Dials(order, "eager")
        return Dials(order, research.fetch or "both")
