"""Small scenes, stepped by the real engine."""

import os

import numpy as np

from gym3x.compiling.jit import kernel
from gym3x.games.arcade import GAMES
from gym3x.games.arcade.engine import play, search
from gym3x.games.arcade.game import load_game
from gym3x.games.arcade.rules.motion import IDLE
from gym3x.games.arcade.rules.world import PLAYING, WALL
from gym3x.games.arcade.staging import bare_stage, new_slots

IS_FULL = os.environ.get("GYM3X_TEST_ARCADE") == "full"
EVERY_MODE = [(game, mode) for game in GAMES for mode in load_game(game).modes]


@kernel
def _advance(w, stage, action):
    play.advance(w, stage, action)


class Scene:
    def __init__(self, game, mode="hard", level=0, **parameters):
        game = load_game(game)
        self.stage, slots = bare_stage(game, mode), new_slots(game, mode, parameters)
        search.start(slots[0], self.stage, level)
        self._plain = slots["world"][0]
        self.w = slots["world"].view(game.records.world).view(np.recarray)[0]
        self.player = self.w.player

    def cleared(self, x, y, keep=0, floor=0):
        """With no tiles but a floor, only the first entities, and the player at rest here."""
        self.w.tiles[:], self.w.count = 0, keep
        self.w.tiles[:floor] = WALL
        self.player.x, self.player.y, self.player.vx, self.player.vy = x, y, 0, 0
        return self

    def add(self, kind, dx, dy, radius=0.4, **fields):
        """An entity, placed from the player. It keeps this record until an earlier one goes."""
        self.w.entities[self.w.count] = 0
        e = self.w.entities[self.w.count]
        self.w.count += 1
        place = {"x": self.player.x + dx, "y": self.player.y + dy, "rx": radius, "ry": radius}
        for name, value in {"kind": kind, **place, **fields}.items():
            e[name] = value
        return e

    def all(self, *kinds):
        present = self.w.entities[: self.w.count]
        return present[np.isin(present["kind"], kinds)]

    def do(self, action=IDLE, steps=1):
        """Returns the reward, and stops early if the level ends."""
        total = 0.0
        for _ in range(steps):
            if self.w.status == PLAYING:
                _advance(self._plain, self.stage, action)
                total += self.w.reward
        return total

    def result(self, action=IDLE, steps=1):
        return self.do(action, steps), self.w.status

    def highest(self, *actions):
        """How far the player rises during these actions."""
        start, heights = self.player.y, []
        for action in actions:
            self.do(action)
            heights.append(self.player.y)
        return max(heights) - start
