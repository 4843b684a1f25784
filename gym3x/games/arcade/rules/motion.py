"""The 15 actions, and the ways in which things move."""

import math

import numpy as np

from gym3x.compiling.jit import helper
from gym3x.games.arcade.rules.bodies import place_player
from gym3x.games.arcade.rules.grid import is_solid, tiles_in
from gym3x.games.arcade.rules.world import PLATFORM, Entity, World
from gym3x.procgen_interface import COMBOS

ACTIONS = len(COMBOS)
LEFT, DOWN, IDLE, UP, RIGHT, FIRE = 1, 3, 4, 5, 7, 9
MOVES = tuple(range(FIRE))

TURNS = 24
"""Headings, anticlockwise from the right. A sprite that turns has one pose for each."""
# Rounded, since the last digit of a sine differs between platforms.
HEADING_X = np.cos(np.arange(TURNS) * math.tau / TURNS).round(9) + 0.0
HEADING_Y = np.roll(HEADING_X, TURNS // 4)

STANDING, STRIDING, LEAPING = range(3)  # a walker's poses
RUN_SPEED, GRAVITY, FASTEST_FALL = 0.5, 0.2, 1.5
WALKER_RX, WALKER_RY = 0.4, 0.48
AIR_GRIP = 0.15  # of that on the ground
_GLIDE_GRIP = 0.5
_SUBSTEPS = 4
_GAP = 2.0**-20  # left between a body and the tile that stopped it


@helper
def pressed_x(w: World) -> int:
    """-1 for left, 1 for right, or 0."""
    return w.action // 3 - 1 if w.action < FIRE else 0


@helper
def pressed_y(w: World) -> int:
    """-1 for down, 1 for up, or 0."""
    return w.action % 3 - 1 if w.action < FIRE else 0


@helper
def fires(w: World, every: int) -> bool:
    """Whether the fire button is down and ready. If so, it is not ready for another while."""
    is_firing = w.action == FIRE and w.cooldown == 0
    if is_firing:
        w.cooldown = every
    return is_firing


@helper
def heading_of(dx: float, dy: float) -> int:
    """The heading nearest to a direction."""
    best, best_match = 0, -math.inf
    for heading in range(TURNS):
        match = dx * HEADING_X[heading] + dy * HEADING_Y[heading]
        if match > best_match:
            best, best_match = heading, match
    return best


@helper
def head(e: Entity, heading: int, speed: float) -> None:
    """Send an entity along one of the `TURNS` headings."""
    e.vx, e.vy = speed * HEADING_X[heading % TURNS], speed * HEADING_Y[heading % TURNS]


@helper
def aim(e: Entity, x: float, y: float, speed: float) -> None:
    """Send an entity towards a point."""
    dx, dy = x - e.x, y - e.y
    distance = max(math.sqrt(dx * dx + dy * dy), _GAP)
    e.vx, e.vy = speed * dx / distance, speed * dy / distance


@helper
def face(e: Entity, dx: float) -> None:
    """Draw it facing this way, or as before if `dx` is 0."""
    if dx != 0:
        e.flipped = dx < 0


@helper
def steer(e: Entity, vx: float, vy: float) -> None:
    """Close half the gap to a velocity."""
    e.vx += _GLIDE_GRIP * (vx - e.vx)
    e.vy += _GLIDE_GRIP * (vy - e.vy)
    if abs(e.vx) < _GAP:  # or halving would go on down to the slow, subnormal numbers
        e.vx = 0.0
    if abs(e.vy) < _GAP:
        e.vy = 0.0


@helper
def move_within(e: Entity, left: float, bottom: float, right: float, top: float) -> None:
    """Move by the velocity, staying wholly inside a box."""
    e.x = min(max(e.x + e.vx, left + e.rx), right - e.rx)
    e.y = min(max(e.y + e.vy, bottom + e.ry), top - e.ry)


@helper
def glide(w: World, speed: float) -> None:
    """Move the player as the keys say, in a world with no walls but its border."""
    steer(w.player, speed * pressed_x(w), speed * pressed_y(w))
    move_within(w.player, 0, 0, w.width, w.height)


@helper
def is_in_wall(w: World, e: Entity) -> bool:
    return tiles_in(w, e.x - e.rx, e.y - e.ry, e.x + e.rx, e.y + e.ry) & w.solid != 0


@helper
def _stop_short(place: float, radius: float, move: float) -> float:
    """Where a body rests whose leading edge has just entered a solid cell."""
    if move > 0:
        return math.ceil(place + radius) - 1 - radius - _GAP
    return math.floor(place - radius) + 1 + radius + _GAP


@helper
def slide(w: World, e: Entity, lands_on_platforms: bool) -> bool:
    """Move by the velocity, one axis at a time, stopping at solid tiles. Says whether it landed."""
    dx, dy = e.vx / _SUBSTEPS, e.vy / _SUBSTEPS
    is_stopped_x = is_stopped_y = False
    for _ in range(_SUBSTEPS):
        e.x += dx
        is_stopped_x = dx != 0 and is_in_wall(w, e)
        if is_stopped_x:
            e.x = _stop_short(e.x, e.rx, dx)
        old_row = math.floor(e.y - e.ry)
        e.y += dy
        is_stopped_y = dy != 0 and is_in_wall(w, e)
        if lands_on_platforms and e.y - e.ry < old_row:
            underfoot = tiles_in(w, e.x - e.rx, old_row - 1, e.x + e.rx, old_row)
            is_stopped_y |= underfoot >> PLATFORM & 1 == 1
        if is_stopped_y:
            e.y = _stop_short(e.y, e.ry, dy)
    if is_stopped_x:
        e.vx = 0.0
    if is_stopped_y:
        e.vy = 0.0
    return is_stopped_y and dy < 0


@helper
def run_and_fall(w: World, grip: float, gravity: float, jump: float) -> None:
    """Platform motion: `grip` is the share of the gap to full speed closed in this step.

    A `jump` above 0 is the speed to take off at. Down drops through platforms.
    """
    p = w.player
    p.vx += grip * (RUN_SPEED * pressed_x(w) - p.vx)
    if abs(p.vx) < _GAP:
        p.vx = 0.0
    p.vy = jump if jump > 0 else max(p.vy - gravity, -FASTEST_FALL)
    w.grounded = slide(w, p, pressed_y(w) >= 0)
    face(p, pressed_x(w))
    is_striding = pressed_x(w) != 0 and w.time // 2 % 2 == 1
    p.pose = LEAPING if not w.grounded else STRIDING if is_striding else STANDING


@helper
def run_and_jump(w: World, grip: float, jump: float) -> None:
    """The usual platform motion, with little steering in the air and jumps only from the ground."""
    if w.grounded:
        run_and_fall(w, grip, GRAVITY, jump)
    else:
        run_and_fall(w, grip * AIR_GRIP, GRAVITY, 0.0)


@helper
def stand_player(w: World, x: float, floor: int) -> None:
    """Put a platform game's player on the ground."""
    place_player(w, x, floor + WALKER_RY + _GAP, WALKER_RX, WALKER_RY)
    w.grounded = True


@helper
def pressed_way(w: World) -> tuple[int, int]:
    """The one-cell move that the keys ask for. On a diagonal, the horizontal part wins."""
    dx = pressed_x(w)
    return dx, 0 if dx else pressed_y(w)


@helper
def turn_back(e: Entity) -> None:
    """Undo this step's move, and go the other way."""
    e.x, e.y, e.vx, e.vy = e.x - e.vx, e.y - e.vy, -e.vx, -e.vy
    face(e, e.vx)


@helper
def pace(w: World, e: Entity) -> None:
    """Keep a walker on its stretch of floor."""
    ahead, row = math.floor(e.x + math.copysign(e.rx, e.vx)), math.floor(e.y)
    if is_solid(w, ahead, row) or not is_solid(w, ahead, row - 1):
        turn_back(e)
    e.pose = w.time // 4 % 2
