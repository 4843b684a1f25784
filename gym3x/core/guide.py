"""What an env tells the people who watch or play it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, kw_only=True)
class Guide:
    """An env's `guide`: its words for the viewer. All is optional, and is data that JSON holds.

    >>> guide = Guide(name="corridor", goal="Reach the end.", action_names={"": ["stay", "go"]})
    """

    name: str = ""
    """The title. A replay rebuilds the game as `make(name, **options)`, to draw its scenes."""
    options: Mapping[str, Any] = field(default_factory=dict)
    """Those that change how a scene is drawn."""
    goal: str = ""
    """What to do, and what pays, in a sentence or two."""
    controls: str = ""
    """What the keys do, in a sentence or two."""
    buttons: Mapping[str, str] = field(default_factory=dict)
    """The keys to offer on a touch screen, each with a label: `{"LEFT": "", "SPACE": "kick"}`."""
    moves_by_cells: bool = False
    """Whether a tap on a key should count for one step only."""
    ob_names: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """A name for each number or choice, under the observation's key, or "" if it is no dict."""
    action_names: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The same for the action."""
    kind_names: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """For a row or grid of choices in the observation, under its key: what each value means."""
    team_names: Sequence[str] = ()
    """One for each number in `teams`."""
    endings: Mapping[str, str] = field(default_factory=dict)
    """Words for the values of an ending's `info["ended_by"]`."""
    won_key: str = ""
    """A key of an ending's info that tells a win from a death."""
    reward_delay: int = 0
    """The steps from an observation to the reward that is for it."""
