"""Shoot through waves of enemies until the finish scrolls in."""

import math

from gym3x.compiling.jit import helper, kernel
from gym3x.games.arcade.art import craft, effects, items
from gym3x.games.arcade.art.sprite import Sprite
from gym3x.games.arcade.game import Game, Hints, Mode, Symbols
from gym3x.games.arcade.rules import bodies, chance, motion
from gym3x.games.arcade.rules.bodies import entities, set_of
from gym3x.games.arcade.rules.fields import parameter
from gym3x.games.arcade.rules.motion import FIRE, MOVES
from gym3x.games.arcade.rules.world import (
    BLAST,
    EASY,
    IN_FRONT,
    OWN_KIND,
    PLAYER,
    Entity,
    World,
    by_mode,
)

SHOT, ENEMY_SHOT, FIGHTER, DART, TURRET, METEOR, CLOUD, FINISH = range(OWN_KIND, OWN_KIND + 8)
SHOOTABLE = set_of(FIGHTER, DART, TURRET, METEOR)
LETHAL = SHOOTABLE | set_of(ENEMY_SHOT)
FIRE_LEFT = FIRE + 1
SHOT_SPEED, DRIFT, DART_SPEED, SHORTEST_PAUSE = 0.8, 0.2, 0.6, 10
SPEED = by_mode(easy=0.61, hard=0.61, extreme=0.41)
SHOT_WIDTH = by_mode(easy=0.7, hard=0.7, extreme=0.35)
FIGHTER_HEALTH, DART_HEALTH = by_mode(easy=2, hard=2, extreme=5), by_mode(easy=1, hard=1, extreme=2)
TURRET_HEALTH, METEOR_HEALTH = by_mode(easy=5, hard=5, extreme=10), 500
CRAFT_RADIUS, LARGE_RADIUS, GROUP_SPACING = 0.5, 1.7, 2.0
WAVES = (FIGHTER, FIGHTER, FIGHTER, DART, TURRET, METEOR, CLOUD)


class Flight(World):
    length: int = parameter("Steps until the finish appears", 500, 50, 800)
    longest_pause: int = parameter("Steps between waves", 30, SHORTEST_PAUSE, 100)
    largest_group: int = parameter("Of fighters in a wave", 5, 1, 7)
    fighter_speed: float = parameter("Of fighters", by_mode(0.3, 0.4), 0.2, 0.5)
    shot_speed: float = parameter("Of enemies' shots", by_mode(0.5, 0.8), 0.3, 0.9)


@kernel
def generate(w: Flight) -> None:
    bodies.place_player(w, 2.0, chance.uniform(w, 2, w.height - 2), CRAFT_RADIUS, 0.4)
    w.timer = chance.whole(w, 1, 20)


@kernel
def step(w: Flight) -> None:
    p = w.player
    motion.glide(w, SPEED[w.mode])
    if w.action >= FIRE:
        p.flipped = w.action == FIRE_LEFT
        bodies.launch(w, SHOT, p, SHOT_WIDTH[w.mode] / 2, SHOT_SPEED * (1 - 2 * p.flipped), 0)
    for e in entities(w):
        if e.kind == SHOT:
            _fly(w, e)
        elif e.timer == 1:
            _shoot_at_player(w, e)
    if bodies.touches(w, p, LETHAL):
        bodies.lose(w)
    if bodies.touches(w, p, 1 << FINISH):
        bodies.win(w)
    if w.time == w.length:
        bodies.spawn_at_side(w, FINISH, w.height / 2, 1.0, w.height / 2, -DRIFT)
    elif w.time < w.length and w.timer == 0:
        w.timer = chance.whole(w, SHORTEST_PAUSE, w.longest_pause)
        _send_wave(w, FIGHTER if w.mode == EASY else WAVES[chance.whole(w, 0, len(WAVES) - 1)])


@helper
def _fly(w: World, shot: Entity) -> None:
    if not 0 < shot.x < w.width:
        bodies.remove(shot)
    elif bodies.strike(w, shot, SHOOTABLE):
        w.reward += 1


@helper
def _shoot_at_player(w: Flight, enemy: Entity) -> None:
    if enemy.kind != BLAST and 0 < enemy.x < w.width:
        shot = bodies.launch(w, ENEMY_SHOT, enemy, SHOT_WIDTH[w.mode] / 2, 0, 0)
        motion.aim(shot, w.player.x, w.player.y, w.shot_speed)
    if enemy.kind == TURRET:
        enemy.timer = chance.whole(w, 20, 30) + 1


@helper
def _send_wave(w: Flight, kind: int) -> None:
    y = chance.uniform(w, 1, w.height - 1)
    if kind in (FIGHTER, DART):
        _send_group(w, kind, y)
        return
    e = bodies.spawn_at_side(w, kind, y, LARGE_RADIUS, LARGE_RADIUS, -DRIFT)
    e.look, e.health = chance.any_look(w), METEOR_HEALTH
    if kind == TURRET:
        e.health, e.timer = TURRET_HEALTH[w.mode], chance.whole(w, 20, 30)
    elif kind == CLOUD:
        e.layer = IN_FRONT


@helper
def _send_group(w: Flight, kind: int, y: float) -> None:
    """In single file, level or slanting towards the middle."""
    speed = w.fighter_speed if kind == FIGHTER else DART_SPEED
    way = 1 if w.mode != EASY and chance.happens(w, 0.1) else -1
    slant = math.copysign(chance.uniform(w, 0, 1), w.height / 2 - y) * chance.whole(w, 0, 1)
    look = chance.any_look(w)
    for place in range(chance.whole(w, 1, w.largest_group)):
        e = bodies.spawn_at_side(w, kind, y, CRAFT_RADIUS, CRAFT_RADIUS, way)
        motion.aim(e, e.x + way, y + slant, speed)
        delay = place * GROUP_SPACING / speed
        e.x, e.y = e.x - delay * e.vx, e.y - delay * e.vy
        e.look, e.timer = look, int(delay) + chance.whole(w, 10, 100)
        e.health = FIGHTER_HEALTH[w.mode] if kind == FIGHTER else DART_HEALTH[w.mode]


GAME = Game(
    "starpilot",
    generate,
    step,
    world=Flight,
    goal="Survive 500 steps, then touch the finish. Everything but clouds kills.",
    controls="The arrows fly. A fires left, and D, W, S, Q and E fire right.",
    rewards="+1 a kill, and +10 for the finish.",
    modes={
        "easy": Mode(16, 16, baselines=(2.29, 49.4)),
        "hard": Mode(16, 16, baselines=(1.51, 28.3)),
        "extreme": Mode(16, 16),
    },
    backdrops="space",
    scroll=DRIFT / 2,
    sprites={
        PLAYER: Sprite(craft.starship, 1.4, 1.2, looks=3),
        SHOT: Sprite(effects.own_shot, SHOT_WIDTH, 0.6 * SHOT_WIDTH),
        ENEMY_SHOT: Sprite(effects.enemy_shot, SHOT_WIDTH, SHOT_WIDTH, 3),
        FIGHTER: Sprite(craft.raider, 1.25, 1.25, looks=7),
        DART: Sprite(craft.dart, 1.25, 1.1, looks=3),
        TURRET: Sprite(craft.turret, 4.0, 4.0, looks=4),
        METEOR: Sprite(items.rock, 4.0, 4.0, looks=3),
        CLOUD: Sprite(items.cloud, 4.0, 4.0, looks=3, is_outlined=False),
        FINISH: Sprite(effects.portal, 2.0, 16.0),
    },
    hints=Hints((*MOVES, FIRE, FIRE_LEFT), entities=set_of(FINISH)),
    symbols=Symbols(
        {FIGHTER: "fighter", METEOR: "meteor", FINISH: "finish"}, minor=set_of(SHOT, CLOUD)
    ),
)
