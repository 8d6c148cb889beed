"""Settings for research on several processes or machines."""

from pydantic import Field

from rivalbrief.workspace.settings.section import Section


class WorkerSettings(Section):
    """Research on Dask workers in place of threads. Needs the `workers` extra."""

    scheduler: str = ""
    """The address of a running Dask scheduler, such as `tcp://127.0.0.1:8786`."""
    wait_seconds: float = Field(60, gt=0)
    """How long to wait for the scheduler, and for a worker when there is none."""
