"""A planner that wins levels by trying actions on copies of the world, with the real rules.

It is a beam search. It knows the future, so it shows what a level allows, not what a policy can do.
"""

from typing import NamedTuple

import numpy as np

from gym3x.compiling.jit import Record
from gym3x.core.options import one_of, whole_number
from gym3x.games.arcade.engine import search
from gym3x.games.arcade.game import Game, load_game
from gym3x.games.arcade.records import Parameters
from gym3x.games.arcade.rules.world import MOST_SIDE, PLAYING, WON, WORLD
from gym3x.games.arcade.staging import bare_stage, new_slots
from gym3x.procgen_interface import LEVELS
from gym3x.types_np import Array

BEAM_WIDTHS = (8, 24, 24, 96, 96, 384, 384)
_GAIN_WORTH = 300.0  # cells of distance, for each unit of reward or progress
_HASH = 1_000_003
_BOREDOM = 0.5  # cells of distance, for each step that the beam has spent in a cell


class Plan(NamedTuple):
    """`actions` that win a level, and the `reward` that they earn."""

    actions: list[int]
    reward: float


def plan(
    game: str | Game, mode: str, level: int, parameters: Parameters | None = None
) -> Plan | None:
    """Actions that win a level from its start, or None if even the widest search finds none."""
    game = load_game(game)
    stage = bare_stage(game, one_of("mode", mode, game.modes))
    slots = new_slots(game, mode, parameters or {})
    search.start(slots[0], stage, whole_number("level", level, 0, LEVELS - 1))
    if not game.hints.has_targets:
        raise ValueError(f"{game.name} has no place to head for, so the planner cannot play it")
    for attempt, width in enumerate(BEAM_WIDTHS):
        if found := _search(game, stage, slots["world"], width, np.random.default_rng(attempt)):
            return found
    return None


def _search(
    game: Game, stage: Record, first: Array, width: int, rng: np.random.Generator
) -> Plan | None:
    actions = np.array(game.hints.actions)
    hints = game.hints
    targets = search.Targets(hints.entities, hints.tiles, hints.then_entities, hints.avoids)
    worlds, spare = np.empty((2, width * len(actions)), WORLD)
    outcomes = np.empty(len(worlds), search.OUTCOME)
    distances, mapped = np.empty((MOST_SIDE, MOST_SIDE), np.int16), np.array([-1])
    visits, best_gain = np.zeros(MOST_SIDE**2), 0.0
    worlds[0], beam, returns = first[0], np.array([0]), np.zeros(1)
    beams: list[Array] = []
    while len(beam):
        search.expand(worlds, beam, actions, spare, outcomes, stage, targets, distances, mapped)
        worlds, spare = spare, worlds
        children = worlds[: len(beam) * len(actions)]
        returns = returns.repeat(len(actions)) + children["reward"]
        if len(winners := np.flatnonzero(children["status"] == WON)):
            winner = winners[returns[winners].argmax()]
            return Plan(_retrace(beams, winner, actions), float(returns[winner]))

        player, gains = children["player"], returns + children["progress"]
        cells = (player["y"].astype(int) * MOST_SIDE + player["x"].astype(int)) % len(visits)
        values = _GAIN_WORTH * gains - outcomes["distance"][: len(cells)] - _BOREDOM * visits[cells]
        alive = np.flatnonzero(children["status"] == PLAYING)
        situations = outcomes["situation"][: len(cells)]
        for name in game.records.players_own:
            quarters = np.floor(4 * children.view(game.records.world)[name])
            situations = situations * _HASH + quarters.astype(np.int64)
        beam = _choose(alive, values, situations, width, rng)
        visits[cells[beam]] += 1
        if len(beam) and gains[beam[0]] > best_gain:
            visits[:], best_gain = 0, gains[beam[0]]
        returns = returns[beam]
        beams.append(beam)
    return None


def _choose(
    alive: Array, values: Array, situations: Array, width: int, rng: np.random.Generator
) -> Array:
    """The best of each situation: half of them by value, half at random lest those be doomed."""
    ranked = alive[np.argsort(rng.random(len(alive)) * 0.2 - values[alive])]
    ranked = ranked[np.sort(np.unique(situations[ranked], return_index=True)[1])]
    rng.shuffle(ranked[width // 2 :])
    return np.asarray(ranked[:width])


def _retrace(beams: list[Array], child: int, actions: Array) -> list[int]:
    taken = [int(actions[child % len(actions)])]
    for beam in reversed(beams):
        child = beam[child // len(actions)]
        taken.append(int(actions[child % len(actions)]))
    return taken[::-1]
