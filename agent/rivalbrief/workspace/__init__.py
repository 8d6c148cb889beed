"""What a team keeps in its folder: settings, watchlist, overrides and state."""

from pathlib import Path

# Finds the templates, prompts, skills and sample data that ship with the package.


PACKAGE = Path(__file__).parents[1]


def bundled(name: str) -> Path:
    """A bundled folder: inside an installed package, or at the top of a checkout."""
    installed = PACKAGE / "bundled" / name
    return installed if installed.exists() else PACKAGE.parents[1] / name
