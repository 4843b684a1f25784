import pytest

from gym3x.games.arcade import ArcadeEnv
from gym3x.testing import check_env


@pytest.mark.parametrize("game", ["coinrun", "maze", "bigfish", "starpilot"])
def test_it_keeps_the_protocol(game):
    assert check_env(lambda seed: ArcadeEnv(8, game, seed=seed)).unchecked == []
