"""Sink the ships of one colour before time runs out, and spare the others."""

import math
from typing import Annotated

from gym3x.compiling.jit import helper, kernel
from gym3x.games.arcade.art import craft, effects, items
from gym3x.games.arcade.art.effects import BAR_STEPS
from gym3x.games.arcade.art.pen import GREEN, ORANGE
from gym3x.games.arcade.art.sprite import Sprite
from gym3x.games.arcade.game import Game, Mode, Symbols
from gym3x.games.arcade.rules import bodies, chance, motion
from gym3x.games.arcade.rules.bodies import entities, set_of
from gym3x.games.arcade.rules.fields import parameter
from gym3x.games.arcade.rules.world import GONE, OWN_KIND, PLAYER, Entity, World, by_mode
from gym3x.types_np import Array

ENEMY, FRIEND, BALL, BARRIER, WANTED, TIME_BAR, SCORE_BAR = range(OWN_KIND, OWN_KIND + 7)
SHIPS = set_of(ENEMY, FRIEND)
COLORS, LANES, LANE_HEIGHT, SLOWEST_SHIP = 6, 5, 2.0, 0.15
SPEED, FIRE_EVERY, BALL_SPEED, HARBOUR = 0.7, 3, 1.0, 4.0  # the last is kept for the wanted sign
SHIP_LENGTH, SHIP_HEIGHT = by_mode(easy=3.0, hard=2.0), by_mode(easy=1.9, hard=1.6)
SHOT_COST, HIT_WORTH = 0.02, 0.1  # shares of the time bar
WANTED_AT, TIME_BAR_AT, SCORE_BAR_AT = range(3)  # among the entities, which keep their order


class Sea(World):
    sinkings: int = parameter("Enemies to sink", 20, 1, 30)
    arrival_chance: float = parameter("Of a new ship, each step", 0.06, 0.05, 0.15)
    fastest_ship: float = parameter("Top speed of a ship", 0.25, SLOWEST_SHIP, 0.35)
    most_barriers: int = parameter("A level has up to this many barriers", by_mode(0, 3), 0, 3)
    drain: float = parameter("The share of the time bar that a step takes", 0.0015, 0, 0.002)

    time_left: float  # as a share of the bar
    lane_speeds: Annotated[Array, "f8", (LANES,)]


@kernel
def generate(w: Sea) -> None:
    bodies.place_player(w, chance.uniform(w, HARBOUR + 1, w.width - 1), 1.1, 0.7, 1.0)
    w.player.look = chance.whole(w, 0, COLORS - 1)
    wanted = bodies.pin(w, WANTED, 0.1, 0.1)
    wanted.look = (w.player.look + chance.whole(w, 1, COLORS - 1)) % COLORS
    bodies.pin(w, TIME_BAR, 0.26, 0.975).pose = BAR_STEPS
    bodies.pin(w, SCORE_BAR, 0.74, 0.975)
    w.quota, w.time_left = w.sinkings, 1.0
    for lane in range(LANES):
        w.lane_speeds[lane] = chance.uniform(w, SLOWEST_SHIP, w.fastest_ship) * chance.either_way(w)
    barriers = chance.whole(w, 0, w.most_barriers) if w.most_barriers else 0
    for number in range(barriers):
        x = HARBOUR + (number + chance.uniform(w, 0.25, 0.75)) * (w.width - HARBOUR) / barriers
        bodies.spawn(w, BARRIER, x, chance.uniform(w, 4.5, 7.0), 1.2, 0.4)


@helper
def _add_ship(w: Sea) -> None:
    lane, is_enemy = chance.whole(w, 0, LANES - 1), chance.happens(w, 0.5)
    y, rx = w.height - (lane + 1) * LANE_HEIGHT, SHIP_LENGTH[w.mode] / 2
    ship = bodies.spawn_at_side(w, GONE, y, rx, SHIP_HEIGHT[w.mode] / 2, w.lane_speeds[lane])
    if not bodies.touches(w, ship, SHIPS):
        ship.kind = ENEMY if is_enemy else FRIEND
        ship.look = w.entities[WANTED_AT].look if is_enemy else w.player.look


@helper
def _fly(w: Sea, ball: Entity) -> None:
    if bodies.touches(w, ball, 1 << BARRIER):
        bodies.remove(ball)
    elif bodies.strike(w, ball, 1 << ENEMY):
        w.time_left = min(w.time_left + HIT_WORTH, 1.0)
        bodies.score(w, 1)
    elif bodies.strike(w, ball, 1 << FRIEND):
        w.time_left -= HIT_WORTH


@kernel
def step(w: Sea) -> None:
    p = w.player
    motion.steer(p, SPEED * motion.pressed_x(w), 0)
    motion.move_within(p, HARBOUR, 0, w.width, w.height)
    w.time_left -= w.drain
    for e in entities(w):
        if e.kind == BALL:
            _fly(w, e)
    if motion.fires(w, FIRE_EVERY):
        bodies.launch(w, BALL, p, 0.25, 0, BALL_SPEED)
        w.time_left -= SHOT_COST
    if w.time_left <= 0:
        bodies.lose(w)
    if chance.happens(w, w.arrival_chance):
        _add_ship(w)
    w.entities[TIME_BAR_AT].pose = max(math.ceil(BAR_STEPS * w.time_left), 0)
    w.entities[SCORE_BAR_AT].pose = BAR_STEPS * w.progress // w.sinkings


_SHIP = Sprite(craft.galleon, SHIP_LENGTH, SHIP_HEIGHT, looks=COLORS, look_matters=True)
GAME = Game(
    "plunder",
    generate,
    step,
    world=Sea,
    goal="Sink 20 ships of the colour shown at the bottom left before the green bar empties. "
    "Shots and sunken friends cost time, and sunken enemies give it back.",
    controls="Left and right steer, and D fires.",
    rewards="+1 an enemy, and +10 for the last.",
    modes={
        "easy": Mode(20, 20, timeout=4000, baselines=(4.73, 30.0)),
        "hard": Mode(20, 20, timeout=4000, baselines=(2.98, 30.0)),
    },
    shows_velocity=False,
    backdrops="sea",
    sprites={
        PLAYER: Sprite(craft.gunboat, 1.5, 2.1, looks=COLORS, look_matters=True),
        ENEMY: _SHIP,
        FRIEND: _SHIP,
        BALL: Sprite(items.own_ball, 0.6, 0.6),
        BARRIER: Sprite(items.log, 2.4, 0.8, looks=3),
        WANTED: Sprite(craft.wanted, 0.18, 0.18, looks=COLORS, look_matters=True, is_gauge=True),
        TIME_BAR: effects.bar(GREEN, 0.45),
        SCORE_BAR: effects.bar(ORANGE, 0.45),
    },
    symbols=Symbols(
        {
            PLAYER: "player",
            ENEMY: "enemy",
            FRIEND: "friend",
            BARRIER: "barrier",
            WANTED: (),
            TIME_BAR: "time left",
            SCORE_BAR: "share sunk",
        },
        minor=set_of(BALL),
    ),
)
