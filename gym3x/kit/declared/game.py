"""All that a user says about a game."""

from __future__ import annotations

import inspect
import pickle
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, fields
from typing import Any

import numpy as np

from gym3x.core.checkpoints import pickled
from gym3x.core.guide import Guide
from gym3x.core.options import one_of, whole_number
from gym3x.kit.declared.env import KitEnv
from gym3x.kit.declared.fields import (
    field_types,
    option_types,
    record_of,
    space_type,
    with_attributes,
)
from gym3x.kit.gpu.env import GpuEnv
from gym3x.types import Tree, ValType, as_space

_OWN_FIELDS = {"steps": np.int64, "_key": np.uint64, "_draws": np.uint64}
_OWN_OPTIONS = {"num": None, "seed": None, "threads": None, "max_steps": None}
_MAKE_OPTIONS = ("workers", "wrap", "opponent", "device")


@dataclass(eq=False)
class Game:
    """A game's fields, spaces and rules. Call it, as `game(num, seed, **options)`, for an env.

    Args:
        name: for messages, the viewer and saved states.
        fields: a world's numbers, such as `{"x": float, "grid": (np.uint8, (8, 8))}`. A dict in
            place of a type is a record. Every world also has `steps`, those played in its episode.
        reset: `reset(world)` begins an episode, in a world whose fields are all zero.
        step: `step(world, action)` returns `(reward, done)`. With `teams` it is
            `step(world, actions, rewards)`, which fills `rewards` and returns `done`.
        observe: `observe(world, ob)`, or with `teams` `observe(world, agent, ob)`, fills `ob`,
            which starts at zero. It is an array (of one, for a scalar), or for a dict a record.
        draw: `draw(world)`, or with `teams` `draw(world, agent)`, returns a picture. It is not
            compiled, so it can use any library.
        max_steps: the longest episode, a truncation.
        options: names and defaults of further fields, whose values whoever makes the env chooses.
        info: the fields that infos report.
        teams: each agent's team, from 0, for a game of several agents.
        score: a field with a number for each team. The highest wins, which gives `outcome`.
        keys: the action for each key, such as `{"LEFT": 1}`, for people who play. "" is no key.
        guide: words for the viewer.
        version: raise it when the rules change, and states that were saved before are refused.
    """

    name: str
    _: KW_ONLY
    fields: Mapping[str, Any]
    ob_space: ValType
    ac_space: ValType
    reset: Callable[..., None]
    step: Callable[..., Any]
    observe: Callable[..., None]
    draw: Callable[..., Any] | None = None
    max_steps: int | None = None
    options: Mapping[str, Any] = field(default_factory=dict)
    info: Sequence[str] = ()
    teams: Sequence[int] = ()
    score: str | None = None
    keys: Mapping[str, Tree] = field(default_factory=dict)
    guide: Guide | None = None
    version: int = 1

    def __post_init__(self) -> None:
        self.ob_space = as_space(self.ob_space, "ob_space")
        self.ac_space = as_space(self.ac_space, "ac_space")
        self.teams = tuple(whole_number("a team", team) for team in self.teams)
        self._check_functions()
        options, own = option_types(self.options), field_types(self.fields)
        taken = options.keys() & {*own, *_OWN_OPTIONS, *_MAKE_OPTIONS}
        for name in sorted(taken | {*options, *own} & _OWN_FIELDS.keys()):
            raise ValueError(f"the name {name!r} is taken; give that field or option another")
        first, ob_type = options or {"_none": np.dtype(np.int64)}, space_type(self.ob_space)
        self.option_type = record_of(first)
        self.world_type = with_attributes(record_of({**first, **own, **_OWN_FIELDS}))
        self.action_type = with_attributes(space_type(self.ac_space))
        ob_type = ob_type if ob_type.kind == "V" else np.dtype((ob_type, (1,)))
        self.ob_type = with_attributes(record_of({"ob": ob_type}))
        self.info = (self.info,) if isinstance(self.info, str) else tuple(self.info)
        for name in self.info:
            one_of("field in info", name, [*options, *own, "steps"])
        if self.score is not None:
            teams = max(self.teams, default=0) + 1
            if teams < 2 or own[one_of("field for score", self.score, own)].shape != (teams,):
                raise ValueError("score needs two or more teams, and a field with one number each")
        defaults = _OWN_OPTIONS | {"max_steps": self.max_steps, **self.options}
        self.__signature__ = inspect.Signature(  # for `make`, and the command line
            [
                inspect.Parameter(name, inspect.Parameter.POSITIONAL_OR_KEYWORD, default=default)
                for name, default in defaults.items()
            ]
        )

    def _check_functions(self) -> None:
        wanted = {
            "reset": ("world", "world"),
            "step": ("world, action", "world, actions, rewards"),
            "observe": ("world, ob", "world, agent, ob"),
            **({"draw": ("world", "world, agent")} if self.draw else {}),
        }
        for name, forms in wanted.items():
            form, kind = forms[bool(self.teams)], "with" if self.teams else "without"
            try:
                inspect.signature(getattr(self, name)).bind(*form.split())
            except TypeError:
                raise TypeError(f"a game {kind} teams needs a function {name}({form})") from None

    def __call__(
        self, num: int | None = None, seed: int | None = None, device: Any = "cpu", **options: Any
    ) -> Any:
        env = KitEnv(self, num, seed, **options)
        return env if str(device) == "cpu" else GpuEnv(env, device)

    def __reduce__(self) -> tuple[Any, ...]:
        """Functions from a script or a notebook travel whole."""
        return _rebuild, (pickled({part.name: getattr(self, part.name) for part in fields(self)}),)


def _rebuild(arguments: bytes) -> Game:
    return Game(**pickle.loads(arguments))
