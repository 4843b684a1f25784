"""Fly a ship with thrust and drag through a cave to the exit."""

from gym3x.compiling.jit import helper, kernel
from gym3x.games.arcade.art import craft, effects, items, terrain
from gym3x.games.arcade.art.sprite import Sprite, Tile
from gym3x.games.arcade.game import Game, Hints, Mode, Symbols
from gym3x.games.arcade.rules import bodies, caves, chance, grid, motion
from gym3x.games.arcade.rules.bodies import entities, set_of
from gym3x.games.arcade.rules.fields import parameter
from gym3x.games.arcade.rules.motion import FIRE, MOVES, TURNS
from gym3x.games.arcade.rules.world import EMPTY, OWN_KIND, PLAYER, WALL, World, by_mode
from gym3x.types_np import Array

EXIT, SHOT, ROCK, TARGET, SAUCER = range(OWN_KIND, OWN_KIND + 5)
ARMOURED, OBSTACLES = set_of(ROCK, SAUCER), set_of(ROCK, SAUCER, TARGET)
THRUST, REVERSE, DRAG = 0.089, 1 / 3, 0.1  # which make a top speed of 0.8
SHOT_SPEED, SHOT_STEPS, TARGET_HEALTH, TARGET_REWARD = 1.0, 10, 5, 3.0
SAFE_REACH, SLOWEST_SAUCER = 3, 0.1
SMALLEST_CAVE = 0.15  # of the world


class Cave(World):
    nearest_exit: int = parameter("The shortest way to the exit, in cells", 5, 5, by_mode(25, 40))
    cave_reach: int = parameter(
        "How far the cave reaches from the way to the exit",
        by_mode(4, 4, memory=grid.FARTHEST),
        2,
        grid.FARTHEST,
    )
    cells_an_obstacle: int = parameter(
        "Open cells for each rock, target and saucer", 80, by_mode(40, 40, memory=70), grid.FARTHEST
    )
    fastest_saucer: float = parameter("Top speed of a saucer", 0.2, SLOWEST_SAUCER, 0.4)


@kernel
def generate(w: Cave) -> None:
    distances, off_route = grid.new_grid(), grid.new_grid()
    x = y = exit_x = exit_y = -1
    while exit_x < 0:
        for row in range(w.height):
            for column in range(w.width):
                w.tiles[row, column] = WALL if chance.happens(w, 0.5) else EMPTY
        caves.smooth(w, 4)
        x, y = grid.pick_empty(w)
        if grid.flood(w, distances, x, y) > SMALLEST_CAVE * w.width * w.height:
            exit_x, exit_y = grid.pick_cell(w, distances, w.nearest_exit, grid.FARTHEST)
    caves.measure_from_route(w, off_route, distances, exit_x, exit_y)
    cells = caves.cut_back(w, off_route, w.cave_reach)
    bodies.place_player(w, x + 0.5, y + 0.5, 0.4, 0.4)
    w.player.pose = chance.whole(w, 0, TURNS - 1)
    bodies.spawn_in_cell(w, EXIT, exit_x, exit_y, 0.5)
    grid.rule_out(w, off_route, x, y, SAFE_REACH)
    for _ in range(cells // w.cells_an_obstacle):
        for kind in (ROCK, TARGET, SAUCER):
            _add_obstacle(w, kind, off_route)


@helper
def _add_obstacle(w: Cave, kind: int, off_route: Array) -> None:
    x, y = grid.pick_cell(w, off_route, 1, grid.FARTHEST)
    if x >= 0:
        grid.rule_out(w, off_route, x, y, 0)
        e = bodies.spawn_in_cell(w, kind, x, y, 0.45)
        e.health = TARGET_HEALTH
        if kind == SAUCER:
            heading = TURNS // 4 * chance.whole(w, 0, 3)
            motion.head(e, heading, chance.uniform(w, SLOWEST_SAUCER, w.fastest_saucer))


@kernel
def step(w: Cave) -> None:
    p = w.player
    p.pose = (p.pose - motion.pressed_x(w)) % TURNS
    push = THRUST * motion.pressed_y(w) * (REVERSE if motion.pressed_y(w) < 0 else 1.0)
    p.vx = (1 - DRAG) * (p.vx + push * motion.HEADING_X[p.pose])
    p.vy = (1 - DRAG) * (p.vy + push * motion.HEADING_Y[p.pose])
    motion.slide(w, p, False)
    if motion.fires(w, 0):
        shot = bodies.launch(w, SHOT, p, 0.2, 0, 0)
        motion.head(shot, p.pose, SHOT_SPEED)
        shot.life = SHOT_STEPS + 1
    for e in entities(w):
        if e.kind == SAUCER and motion.is_in_wall(w, e):
            motion.turn_back(e)
        elif e.kind == SHOT:
            if grid.tile_under(w, e) == WALL or bodies.touches(w, e, ARMOURED):
                bodies.remove(e)
            elif bodies.strike(w, e, 1 << TARGET):
                w.reward += TARGET_REWARD
    if bodies.touches(w, p, OBSTACLES):
        bodies.lose(w)
    if bodies.touches(w, p, 1 << EXIT):
        bodies.win(w)


GAME = Game(
    "caveflyer",
    generate,
    step,
    world=Cave,
    goal="Fly to the green exit. Rocks, targets and saucers kill; the cave's walls only block.",
    controls="Left and right turn, up thrusts, down reverses, and D fires.",
    rewards="+3 for a target, which takes five hits, and +10 for the exit.",
    modes={
        "easy": Mode(30, 30, view=10, baselines=(1.62, 10.0)),
        "hard": Mode(40, 40, view=16, baselines=(0.91, 10.0)),
        "memory": Mode(60, 60, view=16),
    },
    exploration_level=1002,
    obeys_center_agent=True,
    backdrops="space",
    sprites={
        PLAYER: Sprite(craft.starship, 1.35, 1.35, looks=3, turns=TURNS),
        EXIT: Sprite(effects.portal, 1.25, 1.25),
        SHOT: Sprite(effects.own_shot, 0.5, 0.5),
        ROCK: Sprite(items.rock, 1.05, 1.05, looks=3),
        TARGET: Sprite(items.target, 1.05, 1.05),
        SAUCER: Sprite(craft.saucer, 1.2, 1.0, looks=3),
    },
    tiles={WALL: Tile(terrain.crag, terrain.LOOKS)},
    hints=Hints((*MOVES, FIRE), entities=set_of(EXIT)),
    symbols=Symbols({EXIT: "exit"}, minor=set_of(SHOT)),
)
