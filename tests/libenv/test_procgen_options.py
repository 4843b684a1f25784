"""Options are refused before the binary is looked for, so these run without it."""

import pytest

from gym3x.libenv.procgen import make_procgen


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"game": "coinrunn"}, "Did you mean 'coinrun'"),
        ({"game": ""}, "Unknown Procgen game ''"),
        ({"game": None}, "Unknown Procgen game 'None'"),
        ({"game": "coinrun,maze", "num": 3}, "multiple of 2 for"),
        ({"num": 0}, "num must be at least 1"),
        ({"distribution_mode": "eazy"}, "Did you mean 'easy'"),
        ({"distribution_mode": "memory"}, "only easy, hard, exploration"),
        ({"game": "chaser,maze", "num": 2, "distribution_mode": "extreme"}, "maze has no"),
        ({"game": "miner", "distribution_mode": "exploration"}, "miner has no"),
        ({"distribution_mode": "exploration", "num_levels": 0}, "one fixed level"),
        ({"num_levels": -1}, "num_levels must be from 0"),
        ({"num_levels": 200.0}, "num_levels must be a whole number"),
        ({"num_levels": True}, "num_levels must be a whole number"),
        ({"start_level": -1}, "start_level must be from 0"),
        ({"start_level": 2**31 - 2, "num_levels": 2}, "num_levels must be from 0 to 1"),
        ({"num_threads": -1}, "num_threads must be from 0"),
        ({"debug_mode": "on"}, "debug_mode must be a whole number"),
        ({"center_agent": "false"}, "center_agent must be True or False"),
        ({"render_mode": "human"}, "Known: rgb_array"),
        ({"seed": -1}, "seed must be at least 0"),
        ({"rand_seed": 0.5}, "rand_seed must be a whole number"),
        ({"seed": 1, "rand_seed": 1}, "not both"),
    ],
)
def test_bad_options_raise(options, words):
    with pytest.raises((TypeError, ValueError), match=words):
        make_procgen(**{"game": "coinrun", **options})
