"""Chat, embedding and cross-encoder models, and the interfaces through which the layers above use them."""

from collections.abc import Callable, Hashable, Sequence
from typing import Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

Reply = TypeVar("Reply", bound=BaseModel)
Vectors = NDArray[np.float32]


class Embedder(Hashable, Protocol):
    """A model that turns texts into vectors. Safe to call from many threads."""

    name: str
    """An identifier that differs whenever the vectors would."""

    def embed(self, texts: Sequence[str]) -> Vectors:
        """Return one unit vector for each text."""
        ...


class Asker(Protocol):
    """A chat model that gives typed replies, within the run's budget."""

    room: int
    """How many characters one question may have."""

    def ask(
        self, role: str, question: str, schema: type[Reply], sound: Callable[[Reply], bool] = bool
    ) -> Reply:
        """Ask a question under the instructions in `subagents/<role>.md`, and return the typed reply.

        A reply that is valid but not `sound` is asked for once more, and is never kept for a later run.
        Raises `ServiceError` when no valid reply comes, and `BudgetError` at a cap.
        """
        ...
