"""The `serve` command, which runs the web app."""

import contextlib
import threading
import webbrowser
from pathlib import Path

import click

from rivalbrief.cli.console import workspace_option

DEFAULT_PORT = 8765


@click.command("serve")
@workspace_option
@click.option(
    "--host",
    default="127.0.0.1",
    metavar="ADDRESS",
    help="Where to listen. By default only this machine is served; others need RIVALBRIEF_WEB_PASSWORD.",
)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=DEFAULT_PORT,
    metavar="N",
    help=f"The port, by default {DEFAULT_PORT}. With 0, any that is free.",
)
@click.option("--no-browser", is_flag=True, help="Print the sign-in link without opening a browser.")
def serve_command(folder: Path, host: str, port: int, no_browser: bool) -> None:
    """Review, comment on and send briefs in a browser.

    Prints a sign-in link, which works once. Ctrl-C stops the app.

    \b
    Examples:
      rivalbrief serve -w demo
      rivalbrief serve -w rivals --host 0.0.0.0 --no-browser
    """
    from rivalbrief.web.server import WebServer

    server = WebServer(folder, host, port)
    click.echo(f"Serving {server.workspace.root} until you press Ctrl-C. Sign in with this link:", err=True)
    click.echo(server.new_link())
    if not no_browser:  # with a link of its own, so that the printed one stays good for another browser
        threading.Thread(target=webbrowser.open, args=[server.new_link()], daemon=True).start()
    with contextlib.suppress(KeyboardInterrupt):
        server.run()
