"""Entities: making, finding and removing them, and the two ways that a level ends."""

from collections.abc import Sequence

from gym3x.compiling.jit import helper, merged
from gym3x.games.arcade.rules.chance import level_look
from gym3x.games.arcade.rules.world import (
    BEHIND,
    BLAST,
    GONE,
    LOST,
    MOST_ENTITIES,
    PINNED,
    PLAYER,
    PLAYING,
    WIN_REWARD,
    WON,
    Entity,
    World,
)

BLAST_STEPS = 5
NOBODY = -1


@merged
def entities(w: World) -> Sequence[Entity]:
    """Every entity but the player. Those removed in this step are still there, as `GONE`."""
    return w.entities[: w.count]


@helper
def _set_up(w: World, e: Entity, kind: int, x: float, y: float, rx: float, ry: float) -> None:
    e.x, e.y, e.vx, e.vy, e.rx, e.ry = x, y, 0.0, 0.0, rx, ry
    e.kind, e.look, e.layer, e.flipped = kind, level_look(w, kind), BEHIND, False
    e.pose = e.health = e.timer = e.reload = e.life = 0


@helper
def place_player(w: World, x: float, y: float, rx: float, ry: float) -> None:
    """Give the player its middle, and half its width and height."""
    _set_up(w, w.player, PLAYER, x, y, rx, ry)


@helper
def spawn(w: World, kind: int, x: float, y: float, rx: float, ry: float) -> Entity:
    """A new entity, at rest. In a full world it is a spare that takes no part."""
    e = w.entities[w.count]
    w.count = min(w.count + 1, MOST_ENTITIES)
    _set_up(w, e, kind, x, y, rx, ry)
    return e


@helper
def spawn_in_cell(w: World, kind: int, x: int, y: int, radius: float) -> Entity:
    """A new entity in the middle of a cell."""
    return spawn(w, kind, x + 0.5, y + 0.5, radius, radius)


@helper
def spawn_at_side(w: World, kind: int, y: float, rx: float, ry: float, vx: float) -> Entity:
    """A new entity just out of sight, about to cross the world."""
    e = spawn(w, kind, -rx if vx > 0 else w.width + rx, y, rx, ry)
    e.vx, e.flipped = vx, vx < 0
    return e


@helper
def launch(w: World, kind: int, source: Entity, radius: float, vx: float, vy: float) -> Entity:
    """A shot that starts at the middle of `source`."""
    shot = spawn(w, kind, source.x, source.y, radius, radius)
    shot.vx, shot.vy = vx, vy
    return shot


@helper
def pin(w: World, kind: int, across: float, up: float) -> Entity:
    """A gauge, at a place in the frame from 0 to 1 each way. It touches nothing."""
    gauge = spawn(w, kind, across, up, 0.0, 0.0)
    gauge.layer = PINNED
    return gauge


@helper
def remove(e: Entity) -> None:
    """It is `GONE` at once, and gives up its place after the step."""
    e.kind = GONE


@helper
def explode(e: Entity) -> None:
    """Turn an entity into a blast, which soon fades."""
    e.kind, e.life, e.pose, e.vx, e.vy = BLAST, BLAST_STEPS, 0, 0.0, 0.0


@helper
def damage(e: Entity) -> bool:
    """Take one from its health, and say whether that blew it up."""
    e.health -= 1
    if e.health <= 0:
        explode(e)
    return e.health <= 0


@helper
def overlap(a: Entity, b: Entity) -> bool:
    return (abs(a.x - b.x) < a.rx + b.rx) & (abs(a.y - b.y) < a.ry + b.ry)


@helper
def find_touching(w: World, body: Entity, kinds: int) -> int:
    """The index of an entity that `body` touches, among a `set_of` kinds; or `NOBODY`."""
    for index in range(w.count):
        e = w.entities[index]
        if overlap(body, e) and e.kind != GONE and e.layer != PINNED and kinds >> int(e.kind) & 1:
            return index
    return NOBODY


@helper
def touches(w: World, body: Entity, kinds: int) -> bool:
    """Whether `body` touches an entity among a `set_of` kinds."""
    return find_touching(w, body, kinds) != NOBODY


@helper
def strike(w: World, shot: Entity, kinds: int) -> bool:
    """Spend a shot on an entity of these kinds that it touches. Says whether that blew it up."""
    index = find_touching(w, shot, kinds)
    if index == NOBODY:
        return False
    remove(shot)
    return damage(w.entities[index])


@helper
def collect(w: World, kinds: int) -> bool:
    """Remove an entity of these kinds that the player touches, and say whether there was one."""
    index = find_touching(w, w.player, kinds)
    if index != NOBODY:
        remove(w.entities[index])
    return index != NOBODY


@helper
def win(w: World) -> None:
    """End the level and pay for it, unless it has already ended in this step."""
    if w.status == PLAYING:
        w.status = WON
        w.reward += WIN_REWARD


@helper
def lose(w: World) -> None:
    """End the level, unless it has already ended in this step."""
    if w.status == PLAYING:
        w.status = LOST


@helper
def score(w: World, reward: float) -> None:
    """Pay for one more thing done, and win if that meets the quota."""
    w.reward += reward
    w.progress += 1
    if w.progress == w.quota:
        win(w)


def set_of(*kinds: int) -> int:
    """Kinds of entity or of tile, as one bit each. Make these outside the rules, as constants."""
    return sum(1 << kind for kind in set(kinds))
