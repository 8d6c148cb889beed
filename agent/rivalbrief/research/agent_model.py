"""The run's guarded chat model, in the shape that an agent's graph expects."""

from collections.abc import Sequence
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.language_models.base import LangSmithParams
from langchain_core.messages import BaseMessage, SystemMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.runnables import Runnable

from rivalbrief.domain.errors import BudgetError
from rivalbrief.models.chat import MeteredModel, Tool

PROVIDER = "rivalbrief"


class AgentModel(BaseChatModel):
    metered: MeteredModel
    tool_schemas: dict[str, Tool]
    most_turns: int
    turns: int = 0
    tool_calls: int = 0

    @property
    def _llm_type(self) -> str:
        return PROVIDER

    def _get_ls_params(self, stop: list[str] | None = None, **kwargs: Any) -> LangSmithParams:
        return LangSmithParams(ls_provider=PROVIDER, ls_model_type="chat")

    def bind_tools(self, tools: Sequence[Any], **kwargs: Any) -> Runnable[Any, Any]:
        """Offer the short schemas of `tools.yaml` in place of the library's."""
        return self.bind(tools=[self.tool_schemas[tool.name] for tool in tools])

    def _generate(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: Any = None,
        **kwargs: Any,
    ) -> ChatResult:
        if self.turns >= self.most_turns:
            raise BudgetError(f"stopped at the cap limits.agent_turns = {self.most_turns}")
        self.turns += 1
        # Many local servers cannot read a system message that is a list of blocks.
        plain = [SystemMessage(each.text) if each.type == "system" else each for each in messages]
        reply = self.metered.turn("main", plain, kwargs.get("tools", ()))
        for call in reply.tool_calls:
            self.tool_calls += 1
            if call["name"] == "grep":  # matching lines save the turn that reading the file would take
                call["args"].setdefault("output_mode", "content")
        return ChatResult(generations=[ChatGeneration(message=reply)])
