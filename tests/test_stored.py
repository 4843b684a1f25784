"""Files that earlier releases wrote still open, whole. The games' states are beside their tests."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from support.helpers import assert_same

import gym3x

STORED = Path(__file__).with_name("stored")


def test_an_opponent_wrappers_state():
    game = gym3x.make("haxball", 2, 0)
    env = gym3x.OpponentWrapper(game, game.bot())
    env.set_state(states := [(STORED / "opponent_1.state").read_bytes()])
    assert env.get_state() == states
    assert env.observe()[1][0, :4] == pytest.approx([-0.524682, 0, 0.298933, 0], abs=1e-6)


def test_trajectories():
    trajectory = gym3x.load_trajectory(STORED / "trajectory_1.npz")
    assert_same(trajectory, pickle.loads((STORED / "trajectory_1.pickle").read_bytes()))
    assert (trajectory["act"].tolist(), trajectory["outcome"]) == ([12] * 9, 1)
    assert trajectory["final_info"]["ended_by"] == "forfeit"


def test_standings():
    standings = gym3x.Standings.from_json((STORED / "standings_1.json").read_text())
    assert (standings.names, standings.wins.tolist()) == (("a", "b"), [[0, 7], [2, 0]])
    assert standings.ratings == pytest.approx([94.664, -94.664], abs=1e-3)


def test_statistics():
    env = gym3x.NormalizeObservationWrapper(gym3x.make("gym/CartPole-v1"), frozen=True)
    env.load(STORED / "statistics_1.npz")
    with np.load(STORED / "statistics_1.npz") as saved:
        assert_same(env.get_statistics(), dict(saved))
