"""Settings for market exports."""

from rivalbrief.workspace.settings.section import Section


class MarketSettings(Section):
    """How the exports under `data/market/` are read."""
