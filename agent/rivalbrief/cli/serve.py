"""The `serve` command, which runs the web app."""

import contextlib
import signal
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
@click.option("--schedule", is_flag=True, help="Also do the work of `rivalbrief schedule`, in place of cron.")
def serve_command(folder: Path, host: str, port: int, no_browser: bool, schedule: bool) -> None:
    """Set up, write, review and send briefs in a browser.

    Prints a sign-in link, which works once. A new folder starts with your rivals. Ctrl-C stops the app.

    \b
    Examples:
      rivalbrief serve -w demo
      rivalbrief serve -w rivals --host 0.0.0.0 --no-browser --schedule
    """
    from rivalbrief.web.server import WebServer

    server = WebServer(folder, host, port)
    click.echo(f"Serving {server.workspace.root} until you press Ctrl-C. Sign in with this link:", err=True)
    click.echo(server.new_link())
    if not no_browser:  # with a link of its own, so that the printed one stays good for another browser
        threading.Thread(target=webbrowser.open, args=[server.new_link()], daemon=True).start()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the app ends its runs first
    with contextlib.suppress(KeyboardInterrupt):
        if schedule:
            server.app.state.scheduler.start(server.url)
        server.run()
