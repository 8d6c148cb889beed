"""Settings for claim checking."""

from typing import Literal

from rivalbrief.workspace.settings.section import Section


class CheckSettings(Section):
    """How a model's headlines are checked, beyond the rules that always run."""

    local_model: Literal["auto", "on", "off"] = "auto"
    """The local entailment model. `auto` uses it when the `checker` extra is installed."""
    chat_model: bool = True
    """Whether the configured chat model judges them too. With neither model, quotes are printed instead."""
