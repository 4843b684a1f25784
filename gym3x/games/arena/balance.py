"""Every number of the game. Lengths are in metres, and a tick is 1/60 s.

x points from the home statue to the away one, y to the right of that, and z up. The map looks the
same after a half turn, so each team's own frame is the world's or its negative.
"""

from typing import NamedTuple

import numpy as np

from gym3x.kit.lanes import record

SECOND = 60  # ticks

KINDS = ("arms", "tail", "misc")
EFFECTS = ("knocked", "slowed", "dazed", "leaping", "shielded", "lifted", "armoured", "taunted")
KNOCKED, SLOWED, DAZED, LEAPING, SHIELDED, LIFTED, ARMOURED, TAUNTED = range(len(EFFECTS))
NO_EFFECT = -1
SELF = 1e6
"""The range of an item that needs no focus."""


class Item(NamedTuple):
    """Times are in seconds. `range` is the gap between two bodies."""

    kind: str
    range: float
    cast_time: float
    cooldown: float
    damage: float
    heal: float
    drain: float
    """The share of the damage dealt that heals the wielder."""
    effect: int
    duration: float

    @property
    def needs_focus(self) -> bool:
        return self.range != SELF

    @property
    def summary(self) -> str:
        """What the item does, in a few words."""
        parts = [
            f"{self.damage:g} damage" if self.damage else "",
            f"heals {self.heal:g}" if self.heal else "",
            f"wielder regains {self.drain:.0%}" if self.drain else "",
            f"{EFFECTS[self.effect]} for {self.duration:g} s" if self.duration else "",
        ]
        return ", ".join(filter(None, parts))


# fmt: off
ITEMS = {
    #                       kind    range  cast  cool  damage heal drain effect     lasts
    "Talons":          Item("arms", 0.8,   0.1,  0.4,  14,    0,   0.0,  NO_EFFECT, 0.0),
    "BloodClaws":      Item("arms", 0.8,   0.2,  0.6,  16,    0,   0.5,  NO_EFFECT, 0.0),
    "Cleavers":        Item("arms", 1.0,   0.5,  1.2,  40,    0,   0.0,  NO_EFFECT, 0.0),
    "Cripplers":       Item("arms", 0.8,   0.2,  0.6,  20,    0,   0.0,  SLOWED,    1.5),
    "Pistol":          Item("arms", 7.0,   0.2,  0.6,  13,    0,   0.0,  NO_EFFECT, 0.0),
    "Magnum":          Item("arms", 6.0,   0.3,  1.0,  21,    0,   0.0,  KNOCKED,   2.0),
    "Blaster":         Item("arms", 6.0,   0.9,  2.5,  50,    0,   0.0,  NO_EFFECT, 0.0),
    "HealingGland":    Item("tail", 6.0,   0.3,  2.7,  0,     28,  0.0,  NO_EFFECT, 0.0),
    "VampireGland":    Item("tail", 5.0,   0.3,  2.7,  10,    0,   1.0,  NO_EFFECT, 0.0),
    "ParalyzingDart":  Item("tail", 6.0,   0.2,  3.8,  0,     0,   0.0,  DAZED,     1.2),
    "FrogLegs":        Item("misc", SELF,  0.1,  2.4,  0,     0,   0.0,  LEAPING,   0.7),
    "IronBubblegum":   Item("misc", SELF,  0.1,  7.9,  0,     0,   0.0,  SHIELDED,  3.0),
    "HeliumBubblegum": Item("misc", SELF,  0.1,  6.9,  0,     0,   0.0,  LIFTED,    4.0),
    "Shell":           Item("misc", SELF,  0.1,  6.9,  0,     0,   0.0,  ARMOURED,  2.0),
    "Trombone":        Item("misc", SELF,  0.1,  5.9,  0,     0,   0.0,  TAUNTED,   1.2),
}
# fmt: on

# Effects
KNOCK_SPEED = 12.0 / SECOND
SLOWED_PACE = 0.4
LEAP_SPEED, LEAP_RISE = 20.0 / SECOND, 9.0 / SECOND
SHIELD_HEALTH = 20.0
ARMOUR_LETS_THROUGH = 0.6
HOVER_HEIGHT, FLOAT_SPEED = 2.4, 5.0 / SECOND
SINKING_TICKS = 1.5 * SECOND  # the end of a lift is a gentle way down
RANGE_LEEWAY = 0.7  # how far out of range a target may get before a cast at it misses

# Bodies
UNIT_HEALTH, STATUE_HEALTH = 100.0, 150.0
UNIT_RADIUS, STATUE_RADIUS = 0.6, 1.3
RUN_SPEED = 5.0 / SECOND
BACKWARD_PACE, CASTING_PACE = 0.6, 0.6
TURN_SPEED = 4.2 / SECOND  # radians
CHASE_GAP = 0.3  # a chase stops this close
DRAG = 0.94  # the share of a knock or leap that is left after a tick
JOSTLE = 0.3  # how hard overlapping units push each other apart

# Falls
GRAVITY = 25.0 / SECOND**2
STEP_HEIGHT = 0.5  # a unit walks up or down this much
SAFE_FALL = 2.5
DAMAGE_A_METRE = 20.0  # beyond a safe fall

# The map: a walled field with a gully on each side of a causeway. A gully's long sides are cliffs,
# and its ends are ramps.
HALF_LENGTH, HALF_WIDTH = 18.0, 10.0
STATUE_X, BASE_X = 15.0, 10.0
GULLY_Y, GULLY_HALF_WIDTH, GULLY_HALF_LENGTH = 5.25, 1.75, 8.5
GULLY_DEPTH, RAMP_LENGTH = 4.0, 4.5
SPAWN_X, SPAWN_SPACING, SPAWN_SPREAD = 11.5, 2.0, 0.7

# The item table as kernels read it: by number, with 0 for an empty slot, and times in ticks.
ITEM_NAMES = (None, *ITEMS)
NO_ITEM = 0
_COLUMNS = [(name, "i8" if name == "effect" else "f8") for name in Item._fields[1:]]
ITEM_TABLE = np.zeros(len(ITEM_NAMES), record(*_COLUMNS))
ITEM_TABLE[1:] = [item[1:] for item in ITEMS.values()]
for _time in ("cast_time", "cooldown", "duration"):
    ITEM_TABLE[_time] = np.round(ITEM_TABLE[_time] * SECOND)

_KIND_OF = [item.kind for item in ITEMS.values()]
KIND_SPANS = np.array([(1 + _KIND_OF.index(kind), _KIND_OF.count(kind)) for kind in KINDS])
"""Each kind's first item number, and how many items it has."""
