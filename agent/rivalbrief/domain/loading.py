"""Loads a model or a word list once, however many threads ask for it at the same moment."""

import threading
from collections.abc import Callable
from functools import cache, wraps
from typing import ParamSpec, TypeVar, cast

Arguments = ParamSpec("Arguments")
T = TypeVar("T")


def loaded_once(load: Callable[Arguments, T]) -> Callable[Arguments, T]:
    """Cache a function's results, and make other threads wait for a result that is being loaded.

    With `functools.cache` alone, each competitor's thread loads a copy of its own. A failure is not kept.
    """
    lock, cached = threading.RLock(), cast(Callable[Arguments, T], cache(load))

    @wraps(load)
    def in_turn(*arguments: Arguments.args, **options: Arguments.kwargs) -> T:
        with lock:
            return cached(*arguments, **options)

    # The outer cache spares later calls the lock, on which busy threads would queue.
    return cast(Callable[Arguments, T], cache(in_turn))
