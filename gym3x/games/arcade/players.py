"""Simple scripted players for the games that are played for a score. They read `env.worlds`."""

from collections.abc import Callable

import numpy as np

from gym3x.games.arcade.games import bigfish, plunder, starpilot
from gym3x.games.arcade.rules.motion import FIRE, IDLE, LEFT, MOVES, RIGHT
from gym3x.types_np import Array

_DX, _DY = np.array([(move // 3 - 1, move % 3 - 1) for move in MOVES]).T
_LOOK_AHEAD = np.array([1, 3, 5, 8])  # steps


def _present(worlds: Array, *kinds: int) -> Array:
    entities = worlds["entities"]
    in_use = np.arange(entities.shape[1]) < worlds["count"][:, np.newaxis]
    return np.asarray((in_use & np.isin(entities["kind"], kinds))[:, : worlds["count"].max()])


def _gaps(worlds: Array, speed: float) -> tuple[Array, Array]:
    """Across and up between the player and each entity: [slot, move held, steps ahead, entity]."""
    player = worlds["player"][:, None, None, None]
    others = worlds["entities"][:, None, None, : worlds["count"].max()]
    steps, gaps = _LOOK_AHEAD[:, None], []
    for axis, ways, side in (("x", _DX, "width"), ("y", _DY, "height")):
        radius = player[f"r{axis}"]
        place = player[axis] + player[f"v{axis}"] + speed * ways[:, None, None] * (steps - 0.5)
        place = place.clip(radius, worlds[side][0] - radius)
        offset = others[axis] + steps * others[f"v{axis}"] - place
        gaps.append(abs(offset) - radius - others[f"r{axis}"])
    return gaps[0], gaps[1]


def _danger(gaps: Array, is_lethal: Array) -> Array:
    """For each slot and move."""
    nearness = np.clip(0.6 - gaps, 0, 2) * is_lethal[:, None, None] / _LOOK_AHEAD[:, None]
    return np.asarray(nearness.sum(axis=(2, 3)))


def _nearest(gaps: Array, is_wanted: Array) -> Array:
    return np.asarray(np.where(is_wanted[:, None], gaps[:, :, 1], 50).min(axis=2, initial=50))


def play_bigfish(worlds: Array) -> Array:
    """Head for the nearest fish that is small enough, and keep clear of the rest."""
    fish, gaps = _present(worlds, bigfish.FISH), _gaps(worlds, bigfish.SPEED)
    is_wider = worlds["entities"]["rx"][:, : fish.shape[1]] > worlds["player"]["rx"][:, None]
    hunger = _nearest(gaps[0] + gaps[1], fish & ~is_wider)
    return np.asarray((100 * _danger(np.maximum(*gaps), fish & is_wider) + hunger).argmin(axis=1))


def play_starpilot(worlds: Array) -> Array:
    """Dodge if need be; else line up with a fighter, and fire."""
    across, up = _gaps(worlds, starpilot.SPEED[worlds["mode"][0]])
    targets = _present(worlds, starpilot.FIGHTER, starpilot.DART, starpilot.TURRET)
    lethal = targets | _present(worlds, starpilot.METEOR, starpilot.ENEMY_SHOT)
    to_post = abs(worlds["player"]["x"][:, None] + _DX - 3)
    cost = 100 * _danger(np.maximum(across, up), lethal) + _nearest(up.clip(0), targets)
    cost += 0.2 * to_post
    cost[:, IDLE] -= 0.3
    best = cost.argmin(axis=1)
    return np.asarray(np.where(best == IDLE, FIRE, best))


def play_plunder(worlds: Array) -> Array:
    """Sail to where a shot would meet an enemy, and fire if nothing else is in the way."""
    actions = []
    for w in worlds:
        player, things = w["player"], w["entities"][: w["count"]]
        flight = (things["y"] - player["y"]) / plunder.BALL_SPEED
        offsets = things["x"] + things["vx"] * flight - player["x"]
        is_met = (abs(offsets) < things["rx"] + 0.3) & (things["kind"] != plunder.BALL)
        is_enemy = things["kind"] == plunder.ENEMY
        is_enemy &= abs(offsets + player["x"] - 12) < 8  # within the player's reach
        first_met = np.where(is_met, flight, np.inf).argmin()
        is_clear = is_met[first_met] and is_enemy[first_met]
        is_aimed = abs(offsets[first_met]) < things["rx"][first_met] - 0.2
        if is_clear and is_aimed and plunder.BALL not in things["kind"]:
            actions.append(FIRE)
        elif is_enemy.any():
            offset = min(offsets[is_enemy], key=abs)
            actions.append(IDLE if abs(offset) < 0.4 else RIGHT if offset > 0 else LEFT)
        else:
            actions.append(IDLE)
    return np.array(actions)


PLAYERS: dict[str, Callable[[Array], Array]] = {
    "bigfish": play_bigfish,
    "plunder": play_plunder,
    "starpilot": play_starpilot,
}
