"""`rivalbrief mcp`."""

from datetime import date
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

import click

from rivalbrief.cli.options import as_of_option, audience_option, workspace_option
from rivalbrief.domain.errors import InputError


@click.command("mcp", short_help="Serve the workspace to an assistant, read-only.")
@workspace_option
@as_of_option
@audience_option
def command(folder: Path, as_of: date | None, audience: Literal["internal", "external"]) -> None:
    """Serve competitors, events, dossiers, prices, figures and answers over MCP, on stdio.

    Nothing is fetched, published or sent to a model. Needs the mcp extra.

    \b
    Examples:
      rivalbrief mcp -w /srv/rivals
      rivalbrief mcp -w /srv/rivals --audience external
    """
    if find_spec("mcp") is None:
        raise InputError('rivalbrief mcp needs the mcp extra. In the checkout, run: pip install ".[mcp]"')
    from rivalbrief.server import build_server
    from rivalbrief.workspace.folder import Workspace

    build_server(Workspace.open(folder), audience, as_of).run()
