"""Leap from ledge to ledge over lava, with charged jumps, to the mushroom."""

from gym3x.compiling.jit import helper, kernel
from gym3x.games.arcade.art import creatures, effects, items, terrain
from gym3x.games.arcade.art.effects import BAR_STEPS
from gym3x.games.arcade.art.pen import YELLOW
from gym3x.games.arcade.art.sprite import Sprite, Tile
from gym3x.games.arcade.game import Game, Hints, Mode, Symbols
from gym3x.games.arcade.rules import bodies, chance, grid, motion
from gym3x.games.arcade.rules.bodies import entities, set_of
from gym3x.games.arcade.rules.fields import PLAYERS_OWN, parameter
from gym3x.games.arcade.rules.motion import FIRE, IDLE, LEFT, RIGHT, TURNS, UP
from gym3x.games.arcade.rules.world import (
    BLAST,
    HAZARD,
    OWN_KIND,
    PLAYER,
    TURF,
    WALL,
    World,
    by_mode,
)

MUSHROOM, BOMB, STAR, METER = range(OWN_KIND, OWN_KIND + 4)
LETHAL = set_of(BOMB, BLAST)
GRIP, THROW_EVERY, STAR_SPEED, STAR_STEPS, BLAST_RADIUS = 0.5, 3, 1.0, 15, 0.8
THROWS = (0, TURNS // 8, TURNS // 4, -TURNS // 8, 0, 0)  # the heading for each button
JUMP, CHARGE_A_STEP = by_mode(easy=1.25, hard=1.5), by_mode(easy=1.0, hard=0.25)
WIDEST_GAP, HIGHEST_RISE = by_mode(easy=3, hard=4), by_mode(easy=3, hard=5)
LONGEST_LEAP = by_mode(easy=5, hard=6)  # gap plus rise
START_LENGTH, START_FLOOR, LOWEST_FLOOR, HIGHEST_FLOOR, END_LENGTH = 5, 9, 5, 50, 2


class Rooftops(World):
    least_difficulty: int = parameter("Of a level, at least", 1, 1, 3, up_to="most_difficulty")
    most_difficulty: int = parameter(
        "Of a level, at most. It sets the length and the leaps.", 3, 1, 3
    )
    shortest_ledge: int = parameter("In cells", by_mode(3, 1), 1, 8, up_to="longest_ledge")
    longest_ledge: int = parameter("In cells", by_mode(5, 3), 1, 8)
    widest_gap: int = parameter("Between ledges, at difficulty 3", WIDEST_GAP, 0, WIDEST_GAP)
    highest_rise: int = parameter("Between ledges, at difficulty 3", HIGHEST_RISE, 1, HIGHEST_RISE)
    bomb_chance: float = parameter(
        "Of a bomb in a section, for each difficulty above 1", 0.25, 0, 0.5
    )

    charge: float = PLAYERS_OWN  # of a jump, up to 1


@kernel
def generate(w: Rooftops) -> None:
    bodies.pin(w, METER, 0.17, 0.94)
    difficulty = chance.whole(w, w.least_difficulty, w.most_difficulty)
    x, floor = START_LENGTH, START_FLOOR
    grid.fill(w, 0, 0, w.width, 2, HAZARD)
    grid.fill(w, 0, 0, x, floor, WALL)
    for _ in range(chance.whole(w, difficulty, 2 * difficulty - 1)):
        for _ in range(chance.whole(w, 1, 2)):
            length = chance.whole(w, w.shortest_ledge, w.longest_ledge)
            if x + length + w.widest_gap + END_LENGTH <= w.width:
                x, floor = _add_ledge(w, x, floor, length, difficulty)
        if chance.happens(w, w.bomb_chance * (difficulty - 1)):
            bodies.spawn_in_cell(w, BOMB, x - 1, floor + chance.whole(w, 1, 3), 0.45)
    grid.fill(w, x, 0, END_LENGTH, floor, WALL)
    x += END_LENGTH
    grid.fill(w, x, 0, w.width, w.height, WALL)
    grid.grow_turf(w)
    bodies.spawn_in_cell(w, MUSHROOM, x - 1, floor, 0.5)
    motion.stand_player(w, 2.5, START_FLOOR)


@helper
def _add_ledge(w: Rooftops, x: int, floor: int, length: int, difficulty: int) -> tuple[int, int]:
    """One leap on from a ledge that ends at `x`. Returns the new one's end and floor."""
    gap = chance.whole(w, 0, w.widest_gap * difficulty // 3)
    highest = min(max(w.highest_rise - (3 - difficulty), 1), LONGEST_LEAP[w.mode] - gap)
    rise = chance.whole(w, 1, highest)
    can_drop = floor - rise >= LOWEST_FLOOR and gap + length > 2
    if can_drop and (floor + rise > HIGHEST_FLOOR or chance.happens(w, 0.5)):
        rise = -rise
    grid.fill(w, x + gap, floor + rise - 1, length, 1, WALL)
    return x + gap + length, floor + rise


@kernel
def step(w: Rooftops) -> None:
    jump = 0.0
    if w.grounded and motion.pressed_y(w) > 0:
        w.charge = min(w.charge + CHARGE_A_STEP[w.mode], 1.0)
    else:
        jump, w.charge = JUMP[w.mode] * w.charge, 0.0
    motion.run_and_jump(w, GRIP, jump)
    if w.action >= FIRE and w.cooldown == 0:
        w.cooldown = THROW_EVERY
        star = bodies.launch(w, STAR, w.player, 0.25, 0, 0)
        heading = THROWS[w.action - FIRE]
        motion.head(star, TURNS // 2 - heading if w.player.flipped else heading, STAR_SPEED)
        star.life = STAR_STEPS
    for e in entities(w):
        if e.kind == STAR:
            e.pose = w.time % 2
            if not bodies.strike(w, e, 1 << BOMB) and motion.is_in_wall(w, e):
                bodies.remove(e)
        elif e.kind == BLAST:
            e.rx = e.ry = BLAST_RADIUS
        elif e.kind == METER:
            e.pose = round(BAR_STEPS * w.charge)
    if bodies.touches(w, w.player, LETHAL) or grid.touches_tile(w, w.player, HAZARD):
        bodies.lose(w)
    if bodies.collect(w, 1 << MUSHROOM):
        bodies.win(w)


GAME = Game(
    "ninja",
    generate,
    step,
    world=Rooftops,
    goal="Reach the mushroom at the far right. Lava, bombs and their blasts kill.",
    controls="Left and right run. Hold up to charge a jump, and let go to leap. D, A, W and S "
    "throw a star ahead, upward at a slant, straight up and downward; it sets off bombs.",
    rewards="+10 for the mushroom.",
    modes={
        "easy": Mode(64, 64, view=10, baselines=(1.51, 10.0)),
        "hard": Mode(64, 64, view=16, baselines=(0.39, 10.0)),
    },
    exploration_level=1016,
    obeys_center_agent=True,
    backdrops="scenic",
    sprites={
        PLAYER: Sprite(creatures.ninja, 1.05, 1.15, poses=3),
        MUSHROOM: Sprite(items.mushroom, 1.1, 1.0),
        BOMB: Sprite(items.bomb, 1.2, 1.2),
        STAR: Sprite(effects.throwing_star, 0.8, 0.8, poses=2),
        METER: effects.bar(YELLOW, 0.26),
    },
    tiles={
        WALL: Tile(terrain.bricks, terrain.LOOKS),
        TURF: Tile(terrain.coping, terrain.LOOKS),
        HAZARD: Tile(terrain.lava),
    },
    hints=Hints((LEFT, IDLE, UP, RIGHT, RIGHT + 1, FIRE + 1, FIRE + 2), set_of(MUSHROOM)),
    symbols=Symbols({METER: ()}, {HAZARD: "lava"}, minor=set_of(STAR)),
)
