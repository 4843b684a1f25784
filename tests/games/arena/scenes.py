"""Small scenes, set up and read through saved states."""

from collections import defaultdict

import numpy as np

from gym3x import types_np
from gym3x.games.arena import ITEMS, ArenaEnv
from gym3x.games.arena.saving import FORMAT

OWN_STATUE, MATE1, MATE2, ENEMY_STATUE, ENEMY1, ENEMY2, ENEMY3 = range(1, 8)
BYSTANDERS = [(-16, -9), (-16, 7), (-16, 9), (16, 9), (16, -7), (16, -9)]


class Scene:
    """One arena. `units` maps a unit's number to its (x, y, *items); the rest stand in corners.

    Units 0 to 2 are home and face +x. Units 3 to 5 are away and face -x.
    """

    def __init__(self, units, **options):
        places = [units.get(number, place) for number, place in enumerate(BYSTANDERS)]
        teams = [{"slots": [*items, None, None, None][:3]} for _, _, *items in places]
        self.env = ArenaEnv(home_team=teams[:3], away_team=teams[3:], seed=0, **options)
        x, y = zip(*[place[:2] for place in places])
        self.set(x=x, y=y, facing_x=[1, 1, 1, -1, -1, -1], facing_y=0)
        self.paid = np.zeros(6)

    def __getitem__(self, field):
        return FORMAT.decode(self.env.get_state()[::6])[0][field]

    def set(self, **fields):
        """A value is the whole field's, or a dict of some of its entries."""
        self.env.set_state(edited(self.env.get_state(), **fields))
        return self

    def step(self, steps=1, **parts):
        """Each part of the action is a dict by unit, and 0 for the others."""
        action = types_np.zeros(self.env.ac_space, (6,))
        for name, values in parts.items():
            action[name][list(values)] = list(values.values())
        for _ in range(steps):
            self.env.act(action)
            self.paid += self.env.observe()[0]
        return self

    def cast(self, unit, focus=0, slot=1):
        """Cast, and wait for the end of the step in which it lands."""
        item = ITEMS[list(ITEMS)[self["items"][unit, slot - 1] - 1]]
        self.step(cast={unit: slot}, focus={unit: focus})
        return self.step(steps_in(item.cast_time) - 1)

    def sees(self, unit):
        return dict(zip(self.env.ob_names, self.env.observe()[1]["ob"][unit].tolist()))

    def allowed(self, unit):
        mask = self.env.observe()[1]["action_mask"][unit]
        return {name for name, is_allowed in zip(self.env.mask_names, mask) if is_allowed}


def steps_in(seconds):
    return -(-round(seconds * 60) // 8)


def edited(states, **fields):
    """One arena's states with some fields changed, and a checksum to match."""
    saved = FORMAT.decode(states[::6]).copy()
    for name, value in fields.items():
        for index, entry in (value if isinstance(value, dict) else {...: value}).items():
            saved[name][0, index] = entry
    return FORMAT.encode(saved)


def first_episodes(env, policy):
    """The infos that end each arena's first episode, as arrays [arenas, 6]."""
    infos = {}
    while len(infos) < env.num:
        _, ob, first = env.observe()
        env.act(policy(ob, first))
        slots = [slot for slot in env.get_endings().slots.tolist() if slot not in infos]
        now = env.get_info() if slots else []
        infos.update({slot: now[slot] for slot in slots})
    columns = defaultdict(list)
    for slot in range(env.num):
        for name, value in infos[slot].items():
            columns[name].append(value)
    return {name: np.reshape(values, (-1, 6)) for name, values in columns.items()}
