"""The probes: tiny tasks with two actions, each a table of states, and each for one kind of bug."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

State = str


@dataclass(frozen=True)
class Node:
    """A state. Pairs hold what actions 0 and 1 lead to."""

    shows: str
    pays: tuple[float, float] = (0.0, 0.0)
    goes: tuple[State, State] | None = None
    """None ends the episode."""
    is_cut: bool = False
    """The step is a truncation, and `goes` is the state that it would have reached."""
    next_episode: Sequence[State] = ()
    """Where the next episode may start, if not among the probe's usual starts."""
    is_a_guess: bool = False
    """Nothing in the episode says which action pays."""


@dataclass(frozen=True)
class Probe:
    nodes: dict[State, Node]
    starts: Sequence[State]
    """Equally likely, and in the proportions that a long run has."""


def _paying(reward: float) -> tuple[float, float]:
    return reward, reward


def _paying_for(action: int, reward: float = 1.0) -> tuple[float, float]:
    return (0.0, reward) if action else (reward, 0.0)


def _chain(
    name: str, rewards: Sequence[float], next_episode: Sequence[State] = ()
) -> dict[State, Node]:
    """States `name`0, `name`1, ... that look different, and pay these whatever is done."""
    nodes = {}
    for step, reward in enumerate(rewards):
        goes = (f"{name}{step + 1}",) * 2 if step + 1 < len(rewards) else None
        nodes[f"{name}{step}"] = Node(f"{name}{step}", _paying(reward), goes, False, next_episode)
    return nodes


def constant_value() -> Probe:
    """One observation, one step, reward 1."""
    return Probe(_chain("s", [1]), ["s0"])


def observed_value() -> Probe:
    """One step that pays 1 or -1, as the observation says."""
    return Probe(_chain("good", [1]) | _chain("bad", [-1]), ["good0", "bad0"])


def discounting(delay: int = 5) -> Probe:
    """A reward of 1 after `delay` steps."""
    return Probe(_chain("s", [0] * delay + [1]), ["s0"])


def bandit(best_action: int = 1) -> Probe:
    """One observation, and one action that pays."""
    return Probe({"s": Node("s", _paying_for(best_action))}, ["s"])


def contextual_bandit() -> Probe:
    """One step, in which the observation says which action pays."""
    nodes = {f"s{n}": Node(f"s{n}", _paying_for(action)) for n, action in enumerate((0, 1, 1, 0))}
    return Probe(nodes, list(nodes))


def delayed_reward(delay: int = 3) -> Probe:
    """The first action earns 1 after `delay` steps, or a trifle at once."""
    nodes = _chain("rich", [0] * (delay - 1) + [1]) | _chain("poor", [0] * delay)
    nodes["left"] = Node("left", _paying_for(1, 0.05), ("rich0", "poor0"))
    nodes["right"] = Node("right", _paying_for(0, 0.05), ("poor0", "rich0"))
    return Probe(nodes, ["left", "right"])


def truncation() -> Probe:
    """A leads to B, which pays 1. Three times in four it is cut short, and C, worth -1, follows.

    So A is worth gamma. It seems gamma / 4 if a cut is taken for an ending, and -gamma / 2 if it is
    bootstrapped from the next episode. B follows A uncut too, so that a recurrent learner knows it.
    """
    after = ["A", "A cut", "A cut", "A cut"]
    nodes = {
        "A": Node("A", goes=("B", "B")),
        "A cut": Node("A", goes=("B", "B"), is_cut=True, next_episode=["C"]),
        "B": Node("B", _paying(1), next_episode=after),
        "C": Node("C", _paying(-1), next_episode=after),
    }
    return Probe(nodes, [*after, "C", "C", "C"])


def episode_boundary() -> Probe:
    """An episode that pays nothing is always followed by one that pays 1 at once."""
    nodes = _chain("empty", [0, 0], ["rich0"]) | _chain("rich", [1, 0], ["empty0"])
    return Probe(nodes, ["empty0", "rich0"])


def reward_timing() -> Probe:
    """Three steps that pay 1, -1 and 0."""
    return Probe(_chain("s", [1, -1, 0]), ["s0"])


def action_timing() -> Probe:
    """Three steps, in each of which the observation says which action pays. It never repeats."""
    nodes = {}
    for step in range(3):
        for action in range(2):
            goes = (f"s{step + 1}{1 - action}",) * 2 if step < 2 else None
            nodes[f"s{step}{action}"] = Node(f"s{step}{action}", _paying_for(action, 1 / 3), goes)
    return Probe(nodes, ["s00", "s01"])


def slot_mixing() -> Probe:
    """Episodes of two steps that end in 1, among episodes of three that end in -1."""
    return Probe(_chain("short", [0, 1]) | _chain("long", [0, 0, -1]), ["short0", "long0"])


def memory(delay: int = 1) -> Probe:
    """The first observation says which action will pay `delay` steps later."""
    nodes = {}
    for cue in range(2):
        for step in range(delay):
            goes = (f"{cue} at {step + 1}",) * 2
            nodes[f"{cue} at {step}"] = Node("wait" if step else f"cue{cue}", goes=goes)
        nodes[f"{cue} at {delay}"] = Node("answer", _paying_for(cue))
    return Probe(nodes, ["0 at 0", "1 at 0"])


def memory_reset() -> Probe:
    """A cue says which action pays in the next episode, which no honest memory reaches."""
    nodes = {}
    for cue in range(2):
        nodes[f"cue{cue}"] = Node(f"cue{cue}", next_episode=[f"after{cue}"])
        nodes[f"after{cue}"] = Node(
            "answer", _paying_for(cue), next_episode=["cue0", "cue1"], is_a_guess=True
        )
    return Probe(nodes, list(nodes))


def exploration() -> Probe:
    """One action pays 0.1 for sure. The other leads to a choice in which one action pays 1."""
    nodes = _chain("out", [0])
    for safe in range(2):
        goes = ("out0", f"door{safe}")
        nodes[f"s{safe}"] = Node(f"s{safe}", _paying_for(safe, 0.1), goes[::-1] if safe else goes)
        nodes[f"door{safe}"] = Node(f"door{safe}", _paying_for(1 - safe))
    return Probe(nodes, ["s0", "s1"])


PROBES: dict[str, Callable[..., Probe]] = {
    build.__name__: build
    for build in (
        *(constant_value, observed_value, discounting, bandit, contextual_bandit, delayed_reward),
        *(truncation, episode_boundary, reward_timing, action_timing, slot_mixing),
        *(memory, memory_reset, exploration),
    )
}


def telling_delay(gamma: float) -> int:
    """For `discounting`: steps enough to shrink a reward to about 0.6, but few enough to learn."""
    return 15 if gamma == 1 else min(math.ceil(math.log(0.6) / math.log(gamma)), 15)
