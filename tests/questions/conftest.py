import pytest

from tests.support.quillon import stock


@pytest.fixture
def quillon(team):
    return stock(team)
