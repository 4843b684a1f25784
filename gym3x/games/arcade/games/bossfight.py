"""Dodge a mothership's patterns of fire, and shoot it whenever its shield is down."""

import math

from gym3x.compiling.jit import helper, kernel
from gym3x.games.arcade.art import craft, effects, items
from gym3x.games.arcade.art.sprite import Sprite
from gym3x.games.arcade.game import Game, Hints, Mode, Symbols
from gym3x.games.arcade.rules import bodies, chance, motion
from gym3x.games.arcade.rules.bodies import entities, set_of
from gym3x.games.arcade.rules.fields import parameter
from gym3x.games.arcade.rules.motion import FIRE, MOVES, TURNS
from gym3x.games.arcade.rules.world import BLAST, OWN_KIND, PLAYER, Entity, World, by_mode

BOSS, SHIELD, ROCK, SHOT, ENEMY_SHOT, DEFLECTED = range(OWN_KIND, OWN_KIND + 6)
LETHAL = set_of(BOSS, ROCK, ENEMY_SHOT)
FAN, CROSS, RING, RAIN, EXPOSED, STUNNED = range(6)  # phases; the first four are shielded
SPEED, FIRE_EVERY, SHOT_SPEED, SHOT_RADIUS = 0.7, 3, 1.0, 0.25
BOSS_RX, BOSS_RY, BOSS_SPEED, WANDER_STEPS, STUN_STEPS = 3.0, 2.0, 0.4, 20, 40
ENEMY_SHOT_RADIUS, SHORTEST_SHIELD = 0.4, 60
SOUTH = 3 * TURNS // 4
BOSS_AT, SHIELD_AT = 0, 1  # among the entities, which keep their order


class Fight(World):
    most_rounds: int = parameter("A level has from 1 round to this many", 5, 1, 8)
    most_hits: int = parameter("A round takes from 1 hit to this many", 9, 1, 15)
    most_rocks: int = parameter("A level has up to this many rocks", 3, 0, 5)
    shot_speed: float = parameter("Of the boss's shots", by_mode(0.5, 0.75), 0.3, 0.9)
    longest_shield: int = parameter(
        "Steps that a shield may last", by_mode(85, 125), SHORTEST_SHIELD, 200
    )

    phase: int
    toughness: int  # hits a round


@kernel
def generate(w: Fight) -> None:
    bodies.place_player(w, chance.uniform(w, 2, w.width - 2), 1.0, 0.6, 0.6)
    boss = bodies.spawn(w, BOSS, w.width / 2, 0.75 * w.height, BOSS_RX, BOSS_RY)
    bodies.spawn(w, SHIELD, boss.x, boss.y, BOSS_RX + 0.8, BOSS_RY + 0.8)
    w.quota, w.toughness = chance.whole(w, 1, w.most_rounds), chance.whole(w, 1, w.most_hits)
    rocks = chance.whole(w, 0, w.most_rocks)
    for number in range(rocks):
        x = (number + chance.uniform(w, 0.2, 0.8)) * w.width / rocks
        bodies.spawn(w, ROCK, x, chance.uniform(w, 4.0, 5.5), 0.7, 0.7)
    _raise_shield(w)


@helper
def _raise_shield(w: Fight) -> None:
    w.phase = chance.whole(w, FAN, RAIN)
    w.timer = chance.whole(w, SHORTEST_SHIELD, w.longest_shield)
    w.entities[BOSS_AT].health = w.toughness


@helper
def _boss_fires(w: Fight, heading: int) -> None:
    shot = bodies.launch(w, ENEMY_SHOT, w.entities[BOSS_AT], ENEMY_SHOT_RADIUS, 0, 0)
    motion.head(shot, heading, w.shot_speed)


@helper
def _attack(w: Fight) -> None:
    if w.phase == FAN and w.time % 8 == 0:
        for heading in range(SOUTH - 2, SOUTH + 3):
            _boss_fires(w, heading)
    elif w.phase == CROSS and w.time % 5 == 0:
        for arm in range(0, TURNS, TURNS // 4):
            _boss_fires(w, arm + w.time // 5)
    elif w.phase == RING and w.time % 10 == 0:
        turn = chance.whole(w, 0, 2)
        for arm in range(0, TURNS, TURNS // 8):
            _boss_fires(w, arm + turn)
    elif (w.phase == RAIN and w.time % 4 == 0) or (w.phase == EXPOSED and chance.happens(w, 0.1)):
        _boss_fires(w, SOUTH + chance.whole(w, -3, 3))


@helper
def _wander(w: Fight, boss: Entity) -> None:
    if w.phase == STUNNED:
        boss.vx = boss.vy = 0.0
        if w.time % 3 == 0:
            x, y = boss.x + chance.uniform(w, -2.5, 2.5), boss.y + chance.uniform(w, -1.5, 1.5)
            bodies.explode(bodies.spawn(w, BLAST, x, y, 0, 0))
    elif boss.timer == 0:
        x = chance.uniform(w, BOSS_RX, w.width - BOSS_RX)
        y = chance.uniform(w, w.height / 2, w.height - BOSS_RY)
        boss.timer = max(WANDER_STEPS, math.ceil(abs(x - boss.x) / BOSS_SPEED))
        boss.vx, boss.vy = (x - boss.x) / boss.timer, (y - boss.y) / boss.timer


@helper
def _hit(w: Fight, shot: Entity, boss: Entity, shield: Entity) -> None:
    if w.phase < EXPOSED and bodies.overlap(shot, shield):
        shot.kind, shot.life = DEFLECTED, 4
        shot.vx, shot.vy = (shot.x - boss.x) / shield.rx, -SHOT_SPEED / 2
    elif w.phase == EXPOSED and bodies.overlap(shot, boss):
        bodies.explode(shot)
        boss.health -= 1
        if boss.health == 0:
            w.phase, w.timer = STUNNED, STUN_STEPS
            bodies.score(w, 1)


@kernel
def step(w: Fight) -> None:
    boss, shield = w.entities[BOSS_AT], w.entities[SHIELD_AT]
    motion.glide(w, SPEED)
    shield.x, shield.y = boss.x, boss.y
    for e in entities(w):
        if e.kind == SHOT:
            _hit(w, e, boss, shield)
        elif e.kind == ROCK:
            for shot in entities(w):
                if shot.kind in (SHOT, ENEMY_SHOT) and bodies.overlap(shot, e):
                    bodies.remove(shot)
    if bodies.touches(w, w.player, LETHAL):
        bodies.lose(w)
    if motion.fires(w, FIRE_EVERY):
        bodies.launch(w, SHOT, w.player, SHOT_RADIUS, 0, SHOT_SPEED)
    if w.timer == 0 and w.phase == STUNNED:
        _raise_shield(w)
    elif w.timer == 0:
        w.phase = EXPOSED
    shield.pose = w.phase >= EXPOSED
    _wander(w, boss)
    _attack(w)


GAME = Game(
    "bossfight",
    generate,
    step,
    world=Fight,
    goal="Beat the mothership in one to five rounds. It, its shots and the rocks kill.",
    controls="The arrows fly, and D fires.",
    rewards="+1 a round, and +10 for the last.",
    modes={
        "easy": Mode(20, 20, timeout=4000, baselines=(0.04, 13.0)),
        "hard": Mode(20, 20, timeout=4000, baselines=(0.05, 13.0)),
    },
    backdrops="space",
    sprites={
        PLAYER: Sprite(craft.climbing_starship, 1.7, 1.7, looks=3),
        BOSS: Sprite(craft.mothership, 2 * BOSS_RX, 2.2 * BOSS_RY, looks=4),
        SHIELD: Sprite(
            effects.shield, 8.0, 6.2, poses=2, pose_matters=True, is_outlined=False, is_effect=True
        ),
        ROCK: Sprite(items.rock, 1.6, 1.6, looks=3),
        SHOT: Sprite(effects.own_shot, 0.6, 0.9),
        DEFLECTED: Sprite(effects.own_shot, 0.4, 0.4),
        ENEMY_SHOT: Sprite(effects.enemy_shot, 0.95, 0.95, looks=3),
    },
    hints=Hints((*MOVES, FIRE), entities=set_of(BOSS)),
    symbols=Symbols(
        {BOSS: "boss", SHIELD: ("shield", "lowered shield"), DEFLECTED: "deflected shot"},
        minor=set_of(SHIELD, SHOT, DEFLECTED),
    ),
)
