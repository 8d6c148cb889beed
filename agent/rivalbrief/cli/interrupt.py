"""Ctrl-C ends a command promptly, whatever its threads are waiting for."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

GRACE_SECONDS = 1.0  # to close what is open. Every store survives a kill, so nothing depends on it


@contextmanager
def prompt_interrupt() -> Iterator[None]:
    def stop(*_: object) -> None:
        os.write(2, b"\nStopping. Nothing is lost: the same command carries on.\n")
        deadline = threading.Timer(GRACE_SECONDS, os._exit, [1])
        deadline.daemon = True
        deadline.start()
        raise KeyboardInterrupt

    if threading.current_thread() is not threading.main_thread():
        yield
        return
    earlier = signal.signal(signal.SIGINT, stop)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, earlier)
