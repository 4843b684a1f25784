"""Each slot's own story, however the batch is stepped."""

import numpy as np

from gym3x import types_np


class Stories:
    """Slot s plays row s of a tape of actions, so its story must not depend on the stepping."""

    def __init__(self, env, steps, tape=None):
        rng = np.random.default_rng(0)
        self.env, self.steps = env, steps
        self.tape = (
            types_np.sample(env.ac_space, (steps + 1, env.num), rng) if tape is None else tape
        )
        self.told = [[] for _ in range(env.num)]

    def note(self, slots, rew, ob, first, endings):
        ended = endings.slots.tolist()
        assert ended == sorted(ended)
        assert set(ended) <= set(slots[first].tolist())
        for row, slot in enumerate(slots.tolist()):
            ending = None
            if slot in ended:
                own = endings.take(np.array([ended.index(slot)]))
                ending = {
                    **vars(own),
                    "final_info": [*own.final_info],
                    "first_info": [*own.first_info],
                }
            step = {"rew": rew[row], "ob": types_np.take(ob, row), "first": first[row]}
            self.told[slot].append({**step, "ending": ending})

    def in_lockstep(self):
        for step in range(self.steps + 1):
            if step:
                self.env.act(types_np.take(self.tape, step - 1))
            self.note(np.arange(self.env.num), *self.env.observe(), self.env.get_endings())
        return self.told

    def first_ready(self, at_least=1, between=lambda: None):
        """It sends in a shuffled order, and in two lots, which often splits an env."""
        rng, stepping = np.random.default_rng(0), self.env.num
        while stepping:
            ready = self.env.recv(min(at_least, stepping))
            assert len(ready.slots) >= min(at_least, stepping)
            self.note(*ready)
            going_on = [slot for slot in ready.slots if len(self.told[slot]) <= self.steps]
            stepping -= len(ready.slots) - len(going_on)
            for slots in np.array_split(rng.permutation(np.array(going_on, int)), 2):
                times = np.array([len(self.told[slot]) - 1 for slot in slots], int)
                self.env.send(types_np.take(self.tape, (times, slots)), slots)
                between()
        return self.told
