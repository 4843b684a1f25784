"""Importing this registers every env of `gym3x list` with Gymnasium.

"haxball" becomes "Haxball-v0", and "family/some_game" becomes "family/SomeGame-v0". Gymnasium
imports the module by itself if the id starts with "gym3x.register:".

>>> gymnasium.make_vec("gym3x.register:Identity-v0", 8, episode_len=10).unwrapped.env
IdentityEnv(num=8)
"""

from typing import Any

import gymnasium
from gymnasium.vector import AutoresetMode

from gym3x.adapters.gym.to_gymnasium import ToGymnasiumEnv
from gym3x.adapters.gym.to_gymnasium_vector import ToGymnasiumVectorEnv
from gym3x.registry import ENTRIES, FAMILIES, make
from gym3x.wrappers import TimeLimitWrapper


class RegisteredEnv(ToGymnasiumEnv):
    """What `gymnasium.make` builds. Options go to `gym3x.make`."""

    def __init__(self, name: str, render_mode: str | None = None, **options: Any) -> None:
        env = make(name, **options)
        if env.group_size > 1:
            env.close()
            raise ValueError(
                f"{name} has {env.group_size} agents with these options, but gymnasium.make gives "
                "one; use gymnasium.make_vec, which has a sub-env for each agent"
            )
        super().__init__(env, render_mode)
        try:
            env.render()
        except NotImplementedError:
            self.metadata["render_modes"] = []


def make_vector_env(
    name: str,
    num_envs: int,
    autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
    infos: bool = True,
    render_mode: str | None = None,
    max_episode_steps: int | None = None,
    **options: Any,
) -> ToGymnasiumVectorEnv:
    """What `gymnasium.make_vec` builds: one batch of `num_envs` slots."""
    env = make(name, num_envs, **options)
    if max_episode_steps is not None:
        env = TimeLimitWrapper(env, max_episode_steps)
    return ToGymnasiumVectorEnv(env, autoreset_mode, infos, render_mode)


def gymnasium_id(name: str) -> str:
    """The Gymnasium id of one of our names.

    >>> gymnasium_id("haxball"), gymnasium_id("family/some_game")
    ('Haxball-v0', 'family/SomeGame-v0')
    """
    family, slash, game = name.rpartition("/")
    return f"{family}{slash}{game.title().replace('_', '')}-v0"


def _register_all() -> None:
    names = list(ENTRIES)
    for pattern, entry in FAMILIES.items():
        names += [pattern.partition("<")[0] + member for member in entry.member_names()]
    for name in names:
        if gymnasium_id(name) not in gymnasium.registry:
            gymnasium.register(
                gymnasium_id(name),
                entry_point="gym3x.register:RegisteredEnv",
                vector_entry_point="gym3x.register:make_vector_env",
                kwargs={"name": name},
            )


_register_all()
