from contextlib import ExitStack

import pytest

from rivalbrief.market import open_market
from rivalbrief.workspace.folder import Workspace


@pytest.fixture
def market_of(tmp_path):
    """Writes exports into a workspace and opens its market. One text alone is export.csv."""
    with ExitStack() as stack:

        def market_of(files=None, settings="", audience="internal"):
            for name, content in ({"export.csv": files} if isinstance(files, str) else files or {}).items():
                path = tmp_path / "data" / "market" / name
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content.encode() if isinstance(content, str) else content)
            (tmp_path / "rivalbrief.toml").write_text(settings)
            return stack.enter_context(open_market(Workspace.open(tmp_path), audience))

        yield market_of
