"""People at one keyboard, in a world whose other agents follow a policy."""

import dataclasses
from collections import deque
from collections.abc import Sequence
from typing import Any

import numpy as np

from gym3x import types_np
from gym3x.core.actions import action_checker
from gym3x.core.endings import Endings
from gym3x.core.env import Env, Question, Step
from gym3x.policies import Player, Policy
from gym3x.types import Tree, TupleType
from gym3x.types_np import Array
from gym3x.viewing.interactive import keys_of
from gym3x.viewing.model.words import seats_of

_RIGHT_HAND_KEYS = ("UP", "DOWN", "LEFT", "RIGHT", "ENTER", "RIGHT_SHIFT", "RIGHT_CONTROL")


def choose_seats(env: Env, people: int) -> tuple[list[int], Array]:
    """The people's slots, on different teams where there are two; and the other slots."""
    if people > env.num:
        raise ValueError(f"{env!r} has one agent, so it cannot seat {people} people")
    rival = next((slot for slot, team in enumerate(env.teams) if team != env.teams[0]), 1)
    seats = [0, rival][:people]
    return seats, np.delete(np.arange(env.num), seats)


class Seats(Env):
    """One slot, which shows the first person's view and takes an action for each person.

    The second person has the arrows, Enter and the right Shift and Control; the first has the rest.
    """

    def __init__(self, env: Env, people: int, policy: Policy, reaction_steps: int) -> None:
        ac_space = env.ac_space if people == 1 else TupleType(*[env.ac_space] * people)
        super().__init__(env.ob_space, ac_space, 1)
        self.env, self._player, self._reaction_steps = env, Player(policy), reaction_steps
        self._seats, self._others = choose_seats(env, people)
        self._keys_to_acts, (guide, *_) = zip(*(keys_of(env, seat) for seat in self._seats))
        if people > 1:
            second = seats_of(env, np.array(self._seats[1:]))[0].name
            sharing = f"The arrows, Enter and the right Shift and Control are for {second}."
            guide = dataclasses.replace(guide, controls=f"{guide.controls} {sharing}")
        self.guide = guide
        name = f"{self._player.name}'s action"
        self._check_decision = action_checker(env.ac_space, len(self._others), name)
        self._decided: deque[Tree] = deque()

    def keys_to_act(self, keys_list: Sequence[Sequence[str]]) -> list[Tree]:
        (keys,) = keys_list
        right = [key for key in keys if key in _RIGHT_HAND_KEYS and len(self._seats) > 1]
        hands = [key for key in keys if key not in right], right
        actions = [to_act(hand) for to_act, hand in zip(self._keys_to_acts, hands)]
        idle = types_np.nearest_zeros(self.env.ac_space, (1,))
        by_person = {str(n): idle if a is None else a for n, a in enumerate(actions)}
        return [by_person if len(by_person) > 1 else by_person["0"]]

    def act(self, ac: Tree) -> None:
        actions = types_np.nearest_zeros(self.env.ac_space, (self.env.num,))
        _, ob, first = self.env.observe()
        if first[0]:
            self._decided.clear()
        if len(self._others):
            others = self._others
            decision = self._player(types_np.take(ob, others), first[others], others)
            self._decided.append(types_np.copy(self._check_decision(decision)))
        by_person = ac if len(self._seats) > 1 else {"0": ac}
        parts = [([seat], by_person[str(number)]) for number, seat in enumerate(self._seats)]
        if len(self._decided) > self._reaction_steps:
            parts.append((self._others.tolist(), self._decided.popleft()))
        for slots, part in parts:
            types_np.put(actions, slots, part)
        self.env.act(actions)

    def observe(self) -> Step:
        rew, ob, first = self.env.observe()
        return rew[:1], types_np.take(ob, np.s_[:1]), first[:1]

    def get_info(self) -> list[dict[str, Any]]:
        return self.env.get_info()[:1]

    def get_endings(self) -> Endings:
        endings = self.env.get_endings()
        return endings.take(endings.slots == 0)

    def _ask_layers(self, question: Question, slots: Array) -> list[Any]:
        if (answer := question(self, False)) is None:
            return self.env._ask_layers(question, slots)
        return [answer]

    def render(self, slot: int = 0) -> Array:
        return self.env.render(0)

    def close(self) -> None:
        self.env.close()
