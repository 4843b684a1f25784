"""Play random actions in an env and print every step, until Ctrl-C.

    python -m gym3x.scripts.random_agent --fn_path gym3x.testing:IdentityEnv --episode_len int:5

Any other --key value goes to the function, as text unless it starts with "int:" or "bool:".
"""

import argparse
import itertools
from contextlib import suppress
from typing import Any

import gym3x
from gym3x.cli.arguments import option_pairs, plain_errors
from gym3x.core.foreign import as_env
from gym3x.core.options import one_of


def typed(word: str) -> Any:
    kind, _, rest = word.partition(":")
    if word.startswith("int:"):
        return int(rest)
    if word.startswith("bool:"):
        return one_of(kind, rest.lower(), ("true", "false")) == "true"
    return word


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--fn_path", required=True, help="package.module:function")
    parser.add_argument("--render_mode", help='"rgb_array" opens a viewer on info["rgb"]')
    known, others = parser.parse_known_args()
    with plain_errors(), suppress(KeyboardInterrupt, BrokenPipeError):
        options = {key: typed(value) for key, value in option_pairs(others)}
        if known.render_mode is not None:
            options["render_mode"] = known.render_mode
        env = as_env(gym3x.call_func(known.fn_path, **{"num": 1, **options}))
        if known.render_mode == "rgb_array":
            env = gym3x.ViewerWrapper(env, info_key="rgb")
        with env:
            for step in itertools.count():
                env.act(gym3x.types_np.sample(env.ac_space, (env.num,)))
                rew, _, first = env.observe()
                print(f"step {step} reward {rew} first {first}")


if __name__ == "__main__":
    main()
