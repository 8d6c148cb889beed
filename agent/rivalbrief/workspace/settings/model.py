"""Settings for the chat model."""

from typing import Literal, Self

from pydantic import Field, SecretStr, field_validator, model_validator

from rivalbrief.workspace.settings.section import Address, Section


class ModelSettings(Section):
    """The chat model. Without one, the local analyst researches."""

    name: str = ""
    """A model on an OpenAI-compatible server, or `provider:name`. Also `RIVALBRIEF_MODEL` and `--model`."""
    analyst: str = ""
    """A cheaper model for reading articles; by default `name`. Also `RIVALBRIEF_ANALYST_MODEL`."""
    base_url: Address = "https://api.openai.com/v1"
    """Also `OPENAI_BASE_URL`."""
    api_key: SecretStr | None = None
    """Better kept in `OPENAI_API_KEY`."""
    context_tokens: int = Field(32_768, ge=2_048)
    """The model's window. Longer articles are read in parts, and no request exceeds it."""
    timeout_seconds: float = Field(120, gt=0)
    """How long to wait for one reply."""
    max_reply_tokens: int | None = Field(None, ge=256)
    """The longest reply, reasoning included. By default a quarter of the window, at most 8,192."""
    structured_output: Literal["auto", "tool", "json_schema"] = "auto"
    """How typed replies are asked for. Small local models do better with `json_schema`."""
    reasoning_effort: Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"] | None = None
    """How long a reasoning model thinks. By default the provider's choice."""
    responses_api: bool | None = None
    """Whether to use OpenAI's Responses API. By default only on OpenAI and Azure, for models that need it."""
    input_price: float | None = Field(None, ge=0)
    """US dollars per million input tokens. By default from the genai-prices library."""
    output_price: float | None = Field(None, ge=0)
    """US dollars per million output tokens."""
    analyst_input_price: float | None = Field(None, ge=0)
    """The same for the `analyst` model."""
    analyst_output_price: float | None = Field(None, ge=0)
    """The same for the `analyst` model."""

    @field_validator("name")
    @classmethod
    def _is_not_the_local_analyst(cls, name: str) -> str:
        if name == "local":
            raise ValueError('for the local analyst, set no model; a model called "local" is "openai:local"')
        return name

    @property
    def reply_tokens(self) -> int:
        """The part of the window that is kept for the reply."""
        return self.max_reply_tokens or min(self.context_tokens // 4, 8_192)

    @model_validator(mode="after")
    def _room_for_a_request(self) -> Self:
        if self.reply_tokens > self.context_tokens // 2:
            raise ValueError(
                f"for that max_reply_tokens, context_tokens must be {2 * self.reply_tokens} or more"
            )
        return self

    @model_validator(mode="after")
    def _both_prices(self) -> Self:
        for prefix in ("", "analyst_"):
            pair = f"{prefix}input_price", f"{prefix}output_price"
            if sum(getattr(self, key) is None for key in pair) == 1:
                raise ValueError(f"set both {' and '.join(pair)}, or neither")
        return self
