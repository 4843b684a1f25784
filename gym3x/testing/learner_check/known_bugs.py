"""The bugs that the check can name, each with the failures that it causes."""

from dataclasses import dataclass

_ONE_STEP_VALUES = "constant_value observed_value"
_LONG_VALUES = "discounting truncation episode_boundary reward_timing slot_mixing"
_VALUES = f"{_ONE_STEP_VALUES} {_LONG_VALUES}"
_CREDIT = "delayed_reward exploration memory impatience patience truncation_choice action_mask"
_AIMS = "inner_optimum several_dimensions uneven_bounds"
_CONTEXTS = "contextual_bandit action_timing"
_ACTIONS = f"bandit {_CONTEXTS} {_CREDIT} boundary_choice {_AIMS} two_agents"


@dataclass(frozen=True)
class Bug:
    name: str
    where_to_look: str
    breaks: str
    """Probes that it fails, nearly always. With none, only a telltale can point to it."""
    may_break: str = ""
    telltales: tuple[str, ...] = ()
    """Ways of failing, as "probe: sign" or several joined by " + ". One is expected.

    A verdict is a sign too. The signs of "values" are the formulas in `value_pattern`.
    """


BUGS = (
    Bug(
        "no discount",
        "Is the gamma that train is given used in the returns or the bootstrap?",
        "discounting impatience",
        "truncation slot_mixing reward_timing",
        ("values: undiscounted", "impatience: wrong"),
    ),
    Bug(
        "discount too strong, or no credit over time",
        "Is gamma applied twice, or lambda in its place? Are returns summed backwards?",
        "discounting patience",
        f"truncation reward_timing slot_mixing {_CREDIT}",
        ("values: overdiscounted", "values: next reward only", "patience: wrong"),
    ),
    Bug(
        "target network frozen, or no next value",
        "Only the next reward is learned. Is the target network ever updated, and in the right "
        "direction? Is gamma times the next value added?",
        "discounting truncation reward_timing slot_mixing delayed_reward patience",
        f"episode_boundary {_CREDIT}",
        ("values: next reward only", "delayed_reward: worst + patience: wrong"),
    ),
    Bug(
        "target network too slow",
        "Rewards are carried back a few steps and no further. Update the target network more "
        "often, or by more; if it is meant to be this slow, raise the budget.",
        "discounting patience",
        f"truncation reward_timing slot_mixing {_CREDIT}",
        ("values: lagging", "patience: wrong"),
    ),
    Bug(
        "next observation is not the next",
        "Each state is bootstrapped from itself. Does the replay buffer keep a copy of the "
        "observation from before the act, and another of the one after it?",
        "discounting truncation reward_timing slot_mixing delayed_reward patience",
        f"episode_boundary {_CREDIT}",
        ("values: own reward for ever", "delayed_reward: worst + patience: wrong"),
    ),
    Bug(
        "truncation treated as termination",
        "Where get_endings().truncated is true, add gamma times the value of final_ob.",
        "truncation truncation_choice",
        telltales=("truncation: as ending", "truncation_choice: wrong"),
    ),
    Bug(
        "truncation bootstrapped from the next episode",
        "After a cut, observe() shows the next episode. Bootstrap from get_endings().final_ob.",
        "truncation truncation_choice",
        telltales=("truncation: as next", "truncation_choice: only gain"),
    ),
    Bug(
        "bootstrap across episodes",
        "Where `first` is true after a step, the next value and the running return count as 0.",
        f"{_VALUES} boundary_choice",
        f"{_CREDIT} action_timing",
        ("constant_value: too high + episode_boundary: leak", "boundary_choice: only next"),
    ),
    Bug(
        "termination treated as truncation",
        "Bootstrap from final_ob only where get_endings().truncated is true.",
        f"{_ONE_STEP_VALUES} discounting truncation slot_mixing boundary_choice",
        f"episode_boundary reward_timing {_CREDIT}",
        ("observed_value: stretched", "boundary_choice: only final"),
    ),
    Bug(
        "`first` off by one",
        "The `first` that ends step t is from the observe() after its act(), not the one before.",
        "discounting episode_boundary slot_mixing boundary_choice delayed_reward",
        f"truncation reward_timing {_CREDIT} action_timing",
        ("episode_boundary: leak", "boundary_choice: only next"),
    ),
    Bug(
        "reward off by one",
        "The reward for step t comes from the observe() after its act(), not the one before.",
        f"observed_value {_LONG_VALUES} {_CONTEXTS}",
        _ACTIONS,
        ("reward_timing: shifted", "reward_timing: shifted + reward_timing: late"),
    ),
    Bug(
        "stale observation",
        "Store a copy of the observation that the action was chosen from: not the next one, the "
        "one before, or a buffer that is written again.",
        f"observed_value {_LONG_VALUES} action_timing delayed_reward",
        _ACTIONS.removeprefix("bandit"),
        ("reward_timing: shifted", "reward_timing: flat"),
    ),
    Bug(
        "slots mixed up",
        "Flatten [steps, slots] the same way for every array, and sum returns along time only. "
        "Does [n] minus [n, 1] broadcast?",
        "observed_value truncation episode_boundary slot_mixing contextual_bandit",
        f"discounting reward_timing {_ACTIONS}",
        ("observed_value: flat", "truncation: flat", "slot_mixing: flat"),
    ),
    Bug(
        "action off by one, or not the one taken",
        "Train on the action that was passed to act() at that step, and on its log-probability.",
        "bandit contextual_bandit action_timing",
        _ACTIONS,
    ),
    Bug(
        "advantage sign",
        "The policy learns the worst action. Check the signs of the advantage and of the loss, and "
        "argmax against argmin.",
        f"bandit {_CONTEXTS} delayed_reward",
        _ACTIONS,
        ("contextual_bandit: worst + action_timing: worst + delayed_reward: worst",),
    ),
    Bug(
        "policy not trained",
        "Does the policy's loss reach its weights (through rsample, in SAC), and are they in the "
        "optimiser? Is the trained policy the one returned?",
        "bandit contextual_bandit action_timing",
        _ACTIONS,
    ),
    Bug(
        "value not trained",
        "Does the value loss reach the value's weights? Is its target the return, and detached?",
        _VALUES,
        _CREDIT,
        ("constant_value: too low + observed_value: flat",),
    ),
    Bug(
        "values on another scale",
        "If rewards are normalised or scaled, return None for the value. "
        "If they are only a little small, try a larger budget. Is the target the return?",
        f"{_ONE_STEP_VALUES} truncation reward_timing slot_mixing",
        _LONG_VALUES,
        ("values: scaled",),
    ),
    Bug(
        "values hold a bonus for each step",
        "If it is for entropy or curiosity, return None for the value. Otherwise, is something "
        "added to every reward?",
        "discounting",
        _VALUES,
        ("values: bonus",),
    ),
    Bug(
        "nothing is learned",
        "Check the optimiser's step and learning rate, or try a larger budget.",
        f"{_VALUES} bandit contextual_bandit action_timing",
        _ACTIONS,
        ("constant_value: too low + observed_value: flat",),
    ),
    Bug(
        "training diverges",
        "Values are NaN or infinite. Look for a division by a zero deviation, or the log of 0.",
        _VALUES,
        f"{_ACTIONS} memory_reset",
        tuple(f"{probe}: not finite" for probe in _VALUES.split()),
    ),
    Bug(
        "hidden state always cleared",
        "Carry it from step to step, when acting and when training, and clear it only on `first`.",
        "memory",
    ),
    Bug(
        "hidden state never cleared",
        "Zero a slot's memory where `first` is true, before the network sees that observation.",
        "memory_reset",
        "truncation",
    ),
    Bug(
        "too little exploration",
        "Sample actions while training, and check the entropy bonus, epsilon or action noise.",
        "exploration",
        _ACTIONS,
        ("contextual_bandit: unexplored", "exploration: unexplored + delayed_reward: pass"),
    ),
    Bug(
        "no tanh correction",
        "A squashed Gaussian's log-probability is the Gaussian's, minus the sum of "
        "log(1 - tanh(u) ** 2). Without that, its entropy grows without limit.",
        "indifference",
        f"{_LONG_VALUES} {_ACTIONS}",
    ),
    Bug(
        "entropy sign",
        "The policy stops exploring where nothing pays. The actor's loss is alpha * log_prob - Q, "
        "and the target has Q - alpha * log_prob. Check the sign of alpha's own loss too.",
        "",
        f"{_LONG_VALUES} {_ACTIONS}",
        (
            "indifference: narrowed",
            "indifference: narrowed + inner_optimum: narrowed",
            "indifference: narrowed + inner_optimum: narrowed + values: bonus",
        ),
    ),
    Bug(
        "entropy sign in the target, or a cost for each step",
        "Values fall with the steps that are left. The soft target has Q - alpha * log_prob; if it "
        "does, return None for the value. Otherwise, is every reward lowered?",
        "discounting",
        _VALUES,
        ("values: penalty",),
    ),
    Bug(
        "actions on the wrong scale",
        "Are actions scaled once, to the bounds in env.ac_space.eltype, and the same way in "
        "training and after it? Is the noise on that scale too?",
        "inner_optimum",
        f"{_AIMS} delayed_reward",  # an actor that is always at a bound keeps its first choice
    ),
    Bug(
        "action bounds ignored",
        "Map -1 to 1 onto each number's own low and high, and train the critic on actions in the "
        "units that the actor gives it.",
        "uneven_bounds",
    ),
    Bug(
        "action dimensions mixed up",
        "Give each number its own output and its own noise, and sum log-probabilities over the "
        "last axis.",
        "several_dimensions",
        "uneven_bounds",
    ),
    Bug(
        "action mask ignored",
        "Apply action_mask wherever an action is chosen: at random, by sampling and greedily.",
        "action_mask",
        telltales=("action_mask: illegal",),
    ),
    Bug(
        "next value ignores the action mask",
        "Keep the next observation's mask, and take the target over its legal actions only.",
        "action_mask",
        telltales=("action_mask: only fork",),
    ),
    Bug(
        "agents' rewards mixed up",
        "Each slot of a world is an agent with its own observation, action and reward. Share "
        "rewards only within one of env.teams.",
        "two_agents",
    ),
)
