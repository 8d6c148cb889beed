"""Every test runs without keys and without the network. `make test` fetches the local models first."""

import os

import pytest
from hypothesis import settings

from rivalbrief.workspace.settings.loading import VARIABLES
from tests.support.model import ModelServer
from tests.support.tavily import TavilyServer
from tests.support.team import Team

os.environ["HF_HUB_OFFLINE"] = "1"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def no_keys():
    with pytest.MonkeyPatch.context() as patch:
        for variable in VARIABLES:
            patch.delenv(variable, raising=False)
        yield


@pytest.fixture
def team(tmp_path):
    return Team(tmp_path)


@pytest.fixture
def model(team):
    """A scripted chat model that the team's workspace uses. Change `model.scripts` to change its mind."""
    with ModelServer() as server:
        team.use_model(server)
        yield server


@pytest.fixture
def web(team):
    """A scripted Tavily that the team's workspace uses. It finds nothing until `web.answer` is set."""
    with TavilyServer() as server:
        team.use_tavily(server)
        yield server
