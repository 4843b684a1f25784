"""Small games on the kit."""

import dataclasses
from pathlib import Path

import numpy as np

from gym3x import kit
from gym3x.types import DictType, Discrete, Integer, Real, TensorType, discrete_scalar

DEMOS = Path(__file__).parents[2] / "demos"
CARTPOLE, TURF = f"{DEMOS}/cartpole.py:cartpole", f"{DEMOS}/turf.py:turf"


def reset(w):
    for index in range(len(w.deck)):
        w.deck[index] = index
    kit.shuffle(w, w.deck)
    w.size = kit.integer(w, -2, 3)
    w.hands[1].card = kit.choice(w, w.odds)


def step(w, action):
    w.pot += action.bet[0] - action.bet[1] + kit.normal(w, 0.0, w.noise)
    return action.call * w.stake, kit.chance(w, 0.2)


def observe(w, ob):
    ob.deck[:] = w.deck
    ob.seen.pot, ob.seen.blur = w.pot, kit.uniform(w)
    if w.steps % 2:
        ob.is_odd = True


cards = kit.Game(
    "cards",
    fields={"deck": (np.uint8, 5), "size": int, "pot": float, "hands": ({"card": np.int8}, 2)},
    options={"stake": 2, "noise": 1.0, "odds": (1.0, 0.0, 3.0)},
    ob_space=DictType(
        deck=TensorType(Discrete(5, "uint8"), (5,)),
        seen=DictType(pot=TensorType(Real(), ()), blur=TensorType(Real(), ())),
        is_odd=TensorType(Integer("bool"), ()),
    ),
    ac_space=DictType(bet=TensorType(Real(low=-1, high=1), (2,)), call=discrete_scalar(3)),
    reset=reset,
    step=step,
    observe=observe,
    max_steps=6,
    info=["size", "stake", "steps"],
)


def stay(w):
    pass


def count(w, action):
    w.visits[action] += 1
    return 1.0, False


def show_steps(w, ob):
    ob[0] = w.steps


def counter(**changes):
    """The action 2 is an index bug."""
    game = kit.Game(
        "counter",
        fields={"visits": (int, 2)},
        ob_space=discrete_scalar(100),
        ac_space=discrete_scalar(3),
        reset=stay,
        step=count,
        observe=show_steps,
        max_steps=3,
    )
    return dataclasses.replace(game, **changes)
