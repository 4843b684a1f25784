"""The stacks whose checkpoints are kept as test inputs. They must stay as they are."""

import gym3x


def _common(env):
    env = gym3x.DelayWrapper(env, ac_delay=(0, 2), ob_delay=1, rew_delay=1)
    env = gym3x.TimeLimitWrapper(gym3x.ActionRepeatWrapper(env, 2), 5)
    return gym3x.NormalizeRewardWrapper(gym3x.EpisodeStatsWrapper(env))


def haxball(seed):
    game = gym3x.make("haxball", 4, seed, start="random")
    env = _common(gym3x.OpponentWrapper(game, game.bot()))
    return gym3x.NormalizeObservationWrapper(gym3x.FrameStackWrapper(env, 2))


STACKS = {
    "haxball": haxball,
    "arena": lambda seed: gym3x.FlattenObservationWrapper(
        gym3x.make("arena", 6, seed, max_steps=5)
    ),
    "arcade": lambda seed: gym3x.GrayscaleWrapper(gym3x.make("arcade/bossfight", 1, seed)),
    "identity": lambda seed: _common(gym3x.make("identity", 2, seed, episode_len=7)),
    "cartpoles": lambda seed, workers: _common(
        gym3x.make("gym/CartPole-v1", 5, seed, workers=workers)
    ),
}
