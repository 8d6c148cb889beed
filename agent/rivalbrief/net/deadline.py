"""A limit on a request's whole time. Clients limit only silence, which a trickle of bytes resets."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextvars import copy_context
from typing import TypeVar

T = TypeVar("T")


def within(seconds: float, request: Callable[[], T]) -> T:
    """The request's answer, or `TimeoutError`. A request that is given up on keeps no process alive."""
    answer: Future[T] = Future()

    def run() -> None:
        try:
            answer.set_result(request())
        except BaseException as error:
            answer.set_exception(error)

    threading.Thread(target=copy_context().run, args=(run,), daemon=True).start()
    return answer.result(seconds)
