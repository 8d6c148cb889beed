"""A team's folder, with its settings, watchlist and prompts, and the files that ship with the package."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[1]


def bundled(name: str) -> Path:
    """Return the path of a folder that ships with the package, such as `templates` or `data/sample`.

    It lies inside an installed package, or at the top of a checkout.
    """
    installed = _PACKAGE / "bundled" / name
    return installed if installed.exists() else _PACKAGE.parents[1] / name
