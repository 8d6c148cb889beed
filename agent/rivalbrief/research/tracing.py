"""Gathers a run's LangChain calls into one trace, for LangSmith or any other callback handler."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any


@contextmanager
def span(name: str, uses_model: bool, callbacks: Sequence[Any] = ()) -> Iterator[None]:
    """Make the calls inside the children of one named run. A thread needs a copy of the context.

    With no model there is nothing to trace, and LangChain is not imported.
    """
    if not uses_model:
        yield
        return
    from langchain_core.runnables import config as configs

    config = configs.merge_configs(configs.ensure_config(), {"callbacks": list(callbacks) or None})
    run = configs.get_callback_manager_for_config(config).on_chain_start(None, {}, name=name)
    token = configs.var_child_runnable_config.set(configs.patch_config(config, callbacks=run.get_child()))
    try:
        yield
    except BaseException as error:
        run.on_chain_error(error)
        raise
    else:
        run.on_chain_end({})
    finally:
        configs.var_child_runnable_config.reset(token)
