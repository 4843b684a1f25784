"""Collect keys to open the locks that stand between you and the gem."""

from gym3x.compiling.jit import helper, kernel
from gym3x.games.arcade.art import creatures, items, terrain
from gym3x.games.arcade.art.sprite import Sprite, Tile
from gym3x.games.arcade.game import Game, Hints, Mode, Symbols
from gym3x.games.arcade.rules import bodies, chance, grid, mazes, motion
from gym3x.games.arcade.rules.bodies import NOBODY, entities, set_of
from gym3x.games.arcade.rules.fields import parameter
from gym3x.games.arcade.rules.motion import TURNS
from gym3x.games.arcade.rules.world import EMPTY, OWN_KIND, OWN_TILE, PLAYER, WALL, World, by_mode
from gym3x.types_np import Array

GEM, KEY, HELD_KEY = range(OWN_KIND, OWN_KIND + 3)
COLORS = 3
LOCK = OWN_TILE  # and the next two kinds, one for each colour
LOCKS = set_of(*range(LOCK, LOCK + COLORS))
SPEED, RADIUS, NEAREST_GEM = 0.61, 0.375, 4
ROOMS = by_mode(easy=5, hard=7, memory=12)  # along a side of the world


class Vault(World):
    least_rooms: int = parameter("Along the maze's side", 3, 3, ROOMS, up_to="most_rooms")
    most_rooms: int = parameter("Along the maze's side", ROOMS, 3, ROOMS)
    least_locks: int = parameter("On the way to the gem", 0, 0, COLORS, up_to="most_locks")
    most_locks: int = parameter("On the way to the gem, each with its key", COLORS, 0, COLORS)
    spare_keys: int = parameter("More keys, which the way does not need", 0, 0, 6)
    spare_locks: int = parameter("More locks, with no more keys, in dead ends", 0, 0, 6)


@kernel
def generate(w: Vault) -> None:
    rooms = chance.whole(w, w.least_rooms, w.most_rooms)
    side = 2 * rooms - 1
    locks = min(max(rooms - 3 + chance.whole(w, 0, 1), w.least_locks), w.most_locks)
    distances, junctions, found = grid.new_grid(), grid.new_cell_list(), -1
    x = y = gem_x = gem_y = 0
    while found < locks:
        left, bottom = chance.whole(w, 0, w.width - side), chance.whole(w, 0, w.height - side)
        mazes.carve_maze(w, left, bottom, side)
        x, y = grid.pick_empty(w)
        grid.flood(w, distances, x, y)
        gem_x, gem_y = grid.pick_cell(w, distances, NEAREST_GEM, grid.FARTHEST)
        found = _find_junctions(w, distances, gem_x, gem_y, junctions)
    bodies.place_player(w, x + 0.5, y + 0.5, RADIUS, RADIUS)
    bodies.spawn_in_cell(w, GEM, gem_x, gem_y, RADIUS)
    w.solid |= LOCKS
    first_color, way = chance.whole(w, 0, COLORS - 1), chance.either_way(w)
    reached, placed = grid.new_grid(), 0
    grid.clear_distances(w, reached)
    for index in range(found - 1, -1, -1):  # from the start towards the gem
        if chance.whole(w, 0, index) < locks - placed:
            color = (first_color + way * placed) % COLORS
            lock_y, lock_x = divmod(int(junctions[index]), w.width)
            w.tiles[lock_y, lock_x] = LOCK + color
            _hide_key(w, color, reached)
            w.solid &= ~(1 << LOCK + color)
            placed += 1
    _add_spares(w, distances, (first_color + way * placed) % COLORS)
    w.solid |= LOCKS


@helper
def _add_spares(w: Vault, free: Array, color: int) -> None:
    """As room allows. Their colour is one that the way has no lock of, if there is such a one."""
    if w.spare_keys == w.spare_locks == 0:
        return
    for e in entities(w):
        grid.rule_out(w, free, int(e.x), int(e.y), 0)
    for _ in range(w.spare_keys):
        x, y = grid.pick_cell(w, free, 1, grid.FARTHEST)
        if x >= 0:
            grid.rule_out(w, free, x, y, 0)
            bodies.spawn_in_cell(w, KEY, x, y, RADIUS).look = color
    for y in range(w.height):
        for x in range(w.width):
            if grid.open_sides(w, x, y) > 1:
                free[y, x] = grid.UNREACHED
    for _ in range(w.spare_locks):
        x, y = grid.pick_cell(w, free, 1, grid.FARTHEST)
        if x >= 0:
            w.tiles[y, x] = LOCK + color


@helper
def _find_junctions(w: World, distances: Array, x: int, y: int, junctions: Array) -> int:
    """List those on the way back from (x, y) to the start. Returns how many."""
    count = 0
    while distances[y, x] > 2:
        x, y = grid.step_back(w, distances, x, y)
        if grid.open_sides(w, x, y) > 2:
            junctions[count] = y * w.width + x
            count += 1
    return count


@helper
def _hide_key(w: World, color: int, reached: Array) -> None:
    """In the part of the maze that the last lock opened, which is then added to `reached`."""
    distances = grid.new_grid()
    grid.flood(w, distances, int(w.player.x), int(w.player.y))
    for y in range(w.height):
        for x in range(w.width):
            if reached[y, x] != grid.UNREACHED:
                distances[y, x] = grid.UNREACHED
            else:
                reached[y, x] = distances[y, x]
    x, y = grid.pick_cell(w, distances, 1, grid.FARTHEST)
    bodies.spawn_in_cell(w, KEY, x, y, RADIUS).look = color


@kernel
def step(w: Vault) -> None:
    p, dx, dy = w.player, motion.pressed_x(w), motion.pressed_y(w)
    motion.steer(p, SPEED * dx, SPEED * dy)
    motion.slide(w, p, False)
    if dx or dy:
        p.pose = motion.heading_of(dx, dy)
    index = bodies.find_touching(w, p, 1 << KEY)
    if index != NOBODY:
        color = w.entities[index].look
        bodies.remove(w.entities[index])
        bodies.pin(w, HELD_KEY, 0.95 - 0.1 * w.progress, 0.96).look = color
        w.solid &= ~(1 << LOCK + color)
        w.progress += 1
    for lock in range(LOCK, LOCK + COLORS):
        if not w.solid >> lock & 1 and grid.touches_tile(w, p, lock):
            grid.replace_tiles(w, lock, EMPTY)
    if bodies.collect(w, 1 << GEM):
        bodies.win(w)


_COLOR_NAMES = "red", "green", "blue"
GAME = Game(
    "heist",
    generate,
    step,
    world=Vault,
    goal="Reach the gem. Each lock opens to the key of its colour.",
    controls="The arrows move.",
    rewards="+10 for the gem.",
    modes={
        "easy": Mode(9, 9, baselines=(3.11, 10.0)),
        "hard": Mode(13, 13, baselines=(1.83, 10.0)),
        "memory": Mode(23, 23, view=8),
    },
    exploration_level=1034,
    shows_velocity=False,
    backdrops="ground",
    sprites={
        PLAYER: Sprite(creatures.runner, 0.85, 0.85, looks=3, turns=TURNS),
        GEM: Sprite(items.gem, 0.85, 0.8),
        KEY: Sprite(items.key, 0.9, 0.75, looks=COLORS, look_matters=True),
        HELD_KEY: Sprite(items.key, 0.09, 0.07, looks=COLORS, look_matters=True, is_gauge=True),
    },
    tiles={
        WALL: Tile(terrain.bricks, terrain.LOOKS),
        **{LOCK + color: Tile(items.padlock, color=color) for color in range(COLORS)},
    },
    hints=Hints(entities=set_of(KEY), then_entities=set_of(GEM)),
    symbols=Symbols(
        {
            KEY: tuple(f"{color} key" for color in _COLOR_NAMES),
            HELD_KEY: tuple(f"{color} keys" for color in _COLOR_NAMES),
        },
        {LOCK + number: f"{color} lock" for number, color in enumerate(_COLOR_NAMES)},
    ),
)
