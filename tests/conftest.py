"""Every test runs without keys and without the network. `make test` fetches the local models first."""

import os

import pytest
from hypothesis import settings

from rivalbrief.workspace.settings.loading import VARIABLES

os.environ["HF_HUB_OFFLINE"] = "1"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def no_keys():
    with pytest.MonkeyPatch.context() as patch:
        for variable in VARIABLES:
            patch.delenv(variable, raising=False)
        yield
