"""The matches as plain NumPy arrays, for pictures and for users' own rewards and observations."""

from dataclasses import dataclass

import numpy as np

from gym3x.games.haxball.kernel.layout import MOTION, NO_ENDING, MatchArrays
from gym3x.kit.lanes import LANES, by_world, flags_by_world
from gym3x.types_np import Array

NOBODY = -1


@dataclass(frozen=True, eq=False)
class Snapshot:
    """Copies with one row a match, in pixels and ticks, unmirrored. Team 0 is red."""

    discs: Array
    """[matches, 1 + players, 4]: x, y, vx, vy of the ball, red, then blue."""
    props: Array
    """[matches, n, 4]: the same for the stadium's other discs that can move."""
    score: Array
    """[matches, 2]"""
    clock: Array
    """Ticks of open play in a full match; otherwise all ticks of the episode."""
    kickoff: Array
    """The team that is to kick off, or -1."""
    possession: Array
    """The team that last touched the ball, or -1."""
    touched: Array
    """bool [matches, players]: who touched or kicked the ball in the last step."""
    kicking: Array
    """bool [matches, players]: whose kick key is down."""
    ended: Array
    """bool [matches]: the rows that show the last instant of an episode."""

    def take(self, rows: Array | list[int]) -> "Snapshot":
        return Snapshot(**{name: array[rows] for name, array in vars(self).items()})


def motion(discs: Array, matches: int) -> Array:
    """DISC [blocks, n] as float64 [matches, n, 4]."""
    return np.stack([by_world(discs[part], matches) for part in MOTION], axis=-1)


def take_snapshot(game: MatchArrays, final: bool = False, blocks: slice = np.s_[:]) -> Snapshot:
    """With `final`, matches that the last step ended show their last instant, not their next."""
    worlds = slice(blocks.start and blocks.start * LANES, blocks.stop and blocks.stop * LANES)
    matches, players, endings = game.matches[blocks], game.players[blocks], game.endings[worlds]
    count = len(endings)
    ended = (endings["cause"] != NO_ENDING) & final

    def value(name: str) -> Array:
        read = by_world if matches[name].ndim > 1 else flags_by_world
        return np.where(ended, endings[name], read(matches[name], count)).astype(np.int64)

    discs = motion(game.discs[blocks], count)
    if ended.any():
        discs[ended] = motion(game.kept[blocks], count)[ended]
    first_player = discs.shape[1] - players.shape[1]
    has_stepped = ended | ~flags_by_world(matches["first"], count)
    held = [flags_by_world(players[name], count) for name in ("held_at_ending", "kick_held")]
    return Snapshot(
        discs=np.concatenate([discs[:, :1], discs[:, first_player:]], axis=1),
        props=discs[:, 1:first_player],
        score=np.stack([value("red_score"), value("blue_score")], axis=1),
        clock=value("clock" if game.rules[0]["is_full_match"] else "tick"),
        kickoff=np.where(value("kickoff"), value("blue_kicks_off"), NOBODY),
        possession=NOBODY + value("red_ball") + 2 * value("blue_ball"),
        touched=flags_by_world(players["touched"], count) & has_stepped[:, np.newaxis],
        kicking=np.where(ended[:, np.newaxis], *held),
        ended=ended,
    )
