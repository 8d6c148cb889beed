"""Resolves each `[[subscriptions]]` table against the watchlist and the environment."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from rivalbrief.domain.errors import InputError
from rivalbrief.domain.news import Event
from rivalbrief.workspace.folder import Workspace
from rivalbrief.workspace.settings.loading import SETTINGS_FILE
from rivalbrief.workspace.settings.subscriptions import SubscriptionSettings
from rivalbrief.workspace.watchlist import Watchlist


@dataclass(frozen=True)
class Subscriber:
    """An audience, with the addresses and competitors that its subscription stands for today."""

    settings: SubscriptionSettings
    urls: tuple[str, ...] = field(repr=False)
    competitors: frozenset[str]
    """The watchlist's names of the competitors that the subscription lists."""
    problems: tuple[str, ...]
    """What is wrong with the subscription, for the operator."""

    @property
    def name(self) -> str:
        """The subscription's name."""
        return self.settings.name

    def follows(self, competitor: str, tier: int) -> bool:
        """Return whether the filter lets a competitor through."""
        is_listed = competitor in self.competitors or not self.settings.competitors
        return is_listed and (tier in self.settings.tiers or not self.settings.tiers)

    def wants(self, event: Event, tier: int) -> bool:
        """Return whether the filter lets a move through. `tier` is its competitor's."""
        is_of_its_types = event.type in self.settings.types or not self.settings.types
        return is_of_its_types and self.follows(event.competitor, tier)


def subscribers(workspace: Workspace, when: str | None = None) -> list[Subscriber]:
    """Return the workspace's subscribers: all of them, or those whose `when` is "now" or "weekly"."""
    chosen = [table for table in workspace.settings.subscriptions if when in (None, table.when)]
    if not chosen:
        return []
    watchlist = workspace.watchlist()
    return [resolve(table, watchlist, workspace.environment) for table in chosen]


def resolve(
    settings: SubscriptionSettings, watchlist: Watchlist, environment: Mapping[str, str]
) -> Subscriber:
    """Look up a subscription's competitors and addresses, and note those that cannot be found."""
    place = f'{SETTINGS_FILE}, subscription "{settings.name}"'
    names, problems = set(), []
    for name in settings.competitors:
        try:
            names.add(watchlist.require(name).name)
        except InputError as error:
            problems.append(f"{place}: {error}")
    urls = settings.addresses(environment)
    if not urls:
        variable = settings.urls_variable
        remedy = f"Set {variable} in .env." if variable else "Fill in its urls."
        problems.append(f"{place} has no address. {remedy}")
    return Subscriber(settings, urls, frozenset(names), tuple(problems))
