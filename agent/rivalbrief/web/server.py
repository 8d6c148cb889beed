"""Runs the web app on a port."""

import errno
import socket
from pathlib import Path

import uvicorn

from rivalbrief.domain.errors import InputError
from rivalbrief.web.app import create_app
from rivalbrief.web.signin import Access
from rivalbrief.workspace.folder import Workspace

EVERY_ADDRESS = ("0.0.0.0", "::")


class WebServer:
    """The app of one folder, with its port open. Connections wait until `run` is called."""

    def __init__(self, root: Path, host: str, port: int) -> None:
        """Open the port, making the folder if it is new. Raises `InputError`."""
        if not host:
            raise InputError("--host is empty. Leave it out to serve this machine alone.")
        root = root.expanduser()
        if not root.exists():
            root.mkdir(parents=True)
        self.workspace = Workspace.open(root)
        self.access = Access(self.workspace, host)
        self.app = create_app(self.workspace.root, self.access)
        self._socket = _listen(host, port)
        name = socket.gethostname() if host in EVERY_ADDRESS else host
        self.url = f"http://{f'[{name}]' if ':' in name else name}:{self._socket.getsockname()[1]}"
        config = uvicorn.Config(
            self.app,
            ws="none",
            log_config=None,
            access_log=False,  # it would hold sign-in links and questions
            server_header=False,
            timeout_graceful_shutdown=5,
        )
        self._server = uvicorn.Server(config)

    def new_link(self) -> str:
        """Return an address that signs in the first browser to open it."""
        return self.url + self.access.new_link()

    def run(self) -> None:
        """Answer requests until the process is interrupted or `stop` is called. Then end any run."""
        try:
            with self._socket:
                self._server.run([self._socket])
        finally:
            self.app.state.runner.stop()
            self.app.state.scheduler.stop()

    def stop(self) -> None:
        """Make `run` return, from another thread."""
        self._server.should_exit = True


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise InputError(
                f"Port {port} is in use, perhaps by another rivalbrief serve. Stop that, or choose another "
                "port with --port."
            ) from None
        raise InputError(f"Cannot listen on {host}, port {port}: {error}. Check --host and --port.") from None
