"""The probes: tiny tasks, each a table of states, and each for one kind of bug."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

State = str
BLANK = "blank"
"""An observation that no state shows."""
_LONGEST_WAIT = 15  # steps that a reward can be carried back within a probe's budget


@dataclass(frozen=True)
class Move:
    """What one action does in one state."""

    pays: float = 0.0
    goes: State | None = None
    """None ends the episode."""
    is_cut: bool = False
    """The step is a truncation, and `goes` is the state that it would have reached."""
    next_episode: Sequence[State] = ()
    """Where the next episode may start, if not among the probe's usual starts."""
    ends_on: str | None = None
    """A real ending's last observation. By default the state shows itself again, so that
    bootstrapping from it is seen to be wrong."""
    pays_other: float = 0.0
    """What the world's other agent gets for it."""
    is_legal: bool = True


@dataclass(frozen=True)
class Node:
    """A state, with a move for each action."""

    shows: str
    moves: Sequence[Move]
    is_a_guess: bool = False
    """Nothing in the episode says which action pays."""
    aim: Sequence[float] = ()
    """The best continuous action, with each number's bounds at -1 and 1. A miss costs reward."""


@dataclass(frozen=True)
class Probe:
    nodes: dict[State, Node]
    starts: Sequence[State]
    """Equally likely."""
    bounds: Sequence[tuple[float, float]] = ()
    """Of each number in the action, if it has to be continuous."""
    agents: int = 1
    delay: int = 0
    """The steps from the observation that matters to its reward."""


def _either(move: Move) -> tuple[Move, Move]:
    return move, move


def _choice(action: int, right: Move, wrong: Move) -> tuple[Move, Move]:
    return (wrong, right) if action else (right, wrong)


def _paying_for(action: int) -> tuple[Move, Move]:
    return _choice(action, Move(1), Move(0))


def _both_ways(right: Move, wrong: Move) -> dict[State, Node]:
    """The same choice twice with the actions swapped, so that no fixed action is right."""
    return {side: Node(side, _choice(n, right, wrong)) for n, side in enumerate(("left", "right"))}


def _chain(
    name: str,
    rewards: Sequence[float],
    next_episode: Sequence[State] = (),
    ends_on: str | None = None,
) -> dict[State, Node]:
    """States `name`0, `name`1, ... that look different, and pay these whatever is done."""
    nodes = {}
    for step, reward in enumerate(rewards):
        goes = f"{name}{step + 1}" if step + 1 < len(rewards) else None
        move = Move(reward, goes, next_episode=next_episode, ends_on=ends_on)
        nodes[f"{name}{step}"] = Node(f"{name}{step}", _either(move))
    return nodes


def _steps_until(share: float, gamma: float, most: int) -> int:
    """How many steps shrink a reward to about this share of itself."""
    return most if gamma == 1 else min(math.ceil(math.log(share) / math.log(gamma)), most)


def telling_delay(gamma: float) -> int:
    """Steps enough for a missing discount to show, but few enough to learn."""
    return _steps_until(0.6, gamma, _LONGEST_WAIT)


def constant_value() -> Probe:
    """One observation, one step, reward 1."""
    return Probe(_chain("s", [1]), ["s0"])


def observed_value() -> Probe:
    """One step that pays 1 or -1, as the observation says."""
    return Probe(_chain("good", [1]) | _chain("bad", [-1]), ["good0", "bad0"])


def discounting(delay: int = 5) -> Probe:
    """A reward of 1 after `delay` steps."""
    return Probe(_chain("s", [0] * delay + [1]), ["s0"], delay=delay)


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
    nodes |= _both_ways(Move(0, "rich0"), Move(0.05, "poor0"))
    return Probe(nodes, ["left", "right"], delay=delay)


def truncation() -> Probe:
    """A leads to B, which pays 1. Three times in four it is cut short, and C, worth -1, follows.

    So A is worth gamma. It seems gamma / 4 if a cut is taken for an ending, and -gamma / 2 if it is
    bootstrapped from the next episode. B follows A uncut too, so that a recurrent learner knows it.
    """
    after = ["A", "A cut", "A cut", "A cut"]
    nodes = {
        "A": Node("A", _either(Move(0, "B"))),
        "A cut": Node("A", _either(Move(0, "B", is_cut=True, next_episode=["C"]))),
        "B": Node("B", _either(Move(1, next_episode=after))),
        "C": Node("C", _either(Move(-1, next_episode=after))),
    }
    return Probe(nodes, [*after, "C", "C", "C"])


def episode_boundary() -> Probe:
    """An episode that pays nothing is always followed by one that pays 1 at once."""
    # A blank last observation tells bootstrapping from it from bootstrapping across episodes.
    nodes = _chain("empty", [0, 0], ["rich0"], BLANK) | _chain("rich", [1, 0], ["empty0"], BLANK)
    return Probe(nodes, ["empty0", "rich0"])


def reward_timing() -> Probe:
    """Three steps that pay 1, -1 and 0."""
    return Probe(_chain("s", [1, -1, 0]), ["s0"])


def action_timing() -> Probe:
    """Three steps, in each of which the observation says which action pays. It never repeats."""
    nodes = {}
    for step in range(3):
        for action in range(2):
            goes = f"s{step + 1}{1 - action}" if step < 2 else None
            moves = _choice(action, Move(1 / 3, goes), Move(0, goes))
            nodes[f"s{step}{action}"] = Node(f"s{step}{action}", moves)
    return Probe(nodes, ["s00", "s01"])


def slot_mixing() -> Probe:
    """Episodes of two steps that end in 1, among episodes of three that end in -1."""
    return Probe(_chain("short", [0, 1]) | _chain("long", [0, 0, -1]), ["short0", "long0"])


def memory(delay: int = 1) -> Probe:
    """The first observation says which action will pay `delay` steps later."""
    nodes = {}
    for cue in range(2):
        for step in range(delay):
            moves = _either(Move(0, f"{cue} at {step + 1}"))
            nodes[f"{cue} at {step}"] = Node("wait" if step else f"cue{cue}", moves)
        nodes[f"{cue} at {delay}"] = Node("answer", _paying_for(cue))
    return Probe(nodes, ["0 at 0", "1 at 0"], delay=delay)


def memory_reset() -> Probe:
    """A cue says which action pays in the next episode, which no honest memory reaches."""
    nodes = {}
    for cue in range(2):
        nodes[f"cue{cue}"] = Node(f"cue{cue}", _either(Move(next_episode=[f"after{cue}"])))
        right, wrong = (Move(pay, next_episode=["cue0", "cue1"]) for pay in (1, 0))
        nodes[f"after{cue}"] = Node("answer", _choice(cue, right, wrong), is_a_guess=True)
    return Probe(nodes, list(nodes))


def exploration() -> Probe:
    """One action pays 0.1 for sure. The other leads to a choice in which one action pays 1."""
    nodes = _chain("out", [0])
    for safe in range(2):
        moves = _choice(1 - safe, Move(0, f"door{safe}"), Move(0.1, "out0"))
        nodes[f"s{safe}"] = Node(f"s{safe}", moves)
        nodes[f"door{safe}"] = Node(f"door{safe}", _paying_for(1 - safe))
    return Probe(nodes, ["s0", "s1"])


# In the next four the right action depends on the discount or on an ending. Within a choice, both
# ways are equally long, so that no bonus for entropy and no shift of the rewards favours either.


def _loan(price: float, delay: int, is_worth_lending: bool) -> Probe:
    """Pay `price` now and get 1 after `delay` steps, or get `price` now and pay 1 then."""
    wait = [0] * (delay - 1)
    nodes = _chain("lent", [*wait, 1]) | _chain("owed", [*wait, -1])
    lend, borrow = Move(-price, "lent0"), Move(price, "owed0")
    choices = _both_ways(lend, borrow) if is_worth_lending else _both_ways(borrow, lend)
    return Probe(nodes | choices, list(choices), delay=delay)


def impatience(gamma: float = 0.9) -> Probe:
    """A reward now beats a larger one later, unless nothing is discounted."""
    delay = telling_delay(gamma)
    return _loan((1 + gamma**delay) / 2, delay, is_worth_lending=False)


def patience(gamma: float = 0.9) -> Probe:
    """A reward later beats a smaller one now, unless it is discounted twice."""
    delay = _steps_until(0.75, gamma, most=5)
    # Nearer the wrong value than the right one, since values that are still being learned are low.
    return _loan((gamma**delay + 2 * gamma ** (2 * delay)) / 3, delay, is_worth_lending=True)


def truncation_choice() -> Probe:
    """A gain of 1 or of 0.55, or a loss of the same. The way to the larger is usually cut short.

    Taking a cut for an ending gets both choices wrong. An episode worth -1 follows each, so
    bootstrapping from the next episode gets only the gain wrong.
    """
    starts = [f"{kind}{cut}" for kind in ("gain", "loss") for cut in ("", " cut", " cut", " cut")]
    nodes = _chain("after", [-1])
    for action, (kind, sign) in enumerate((("gain", 1), ("loss", -1))):
        nodes |= _chain(f"large {kind}", [sign], ["after0"])
        nodes |= _chain(f"small {kind}", [0.55 * sign], ["after0"])
        for name, is_cut in ((kind, False), (f"{kind} cut", True)):
            large, small = Move(0, f"large {kind}0", is_cut, ["after0"]), Move(0, f"small {kind}0")
            right, wrong = (large, small) if sign > 0 else (small, large)
            nodes[name] = Node(kind, _choice(action, right, wrong))
    return Probe(nodes, starts)


def boundary_choice() -> Probe:
    """The last step's better action seems the worse one if anything is counted after the ending.

    In one state it is followed by a poor episode, and in the other by a poor last observation.
    """
    nodes = _chain("rich", [1]) | _chain("poor", [-1])
    by_episode = Move(0.2, next_episode=["poor0"]), Move(-0.2, next_episode=["rich0"])
    by_last_look = Move(0.2, ends_on="poor0"), Move(-0.2, ends_on="rich0")
    for action, (name, moves) in enumerate((("next", by_episode), ("final", by_last_look))):
        nodes[f"before {name}"] = Node(f"before {name}", _either(Move(0, name)))
        nodes[name] = Node(name, _choice(action, *moves))
    return Probe(nodes, ["before next", "before final"])


def _aiming(bounds: Sequence[tuple[float, float]], *aims: Sequence[float]) -> Probe:
    nodes = {f"s{n}": Node(f"s{n}", _either(Move(1)), aim=aim) for n, aim in enumerate(aims)}
    return Probe(nodes, list(nodes), bounds)


def inner_optimum() -> Probe:
    """One step, whose best action is 0.4 or -0.4, as the observation says."""
    return _aiming([(-1, 1)], [0.4], [-0.4])


def indifference() -> Probe:
    """One step that pays nothing, so that only a bonus for entropy shapes the policy."""
    return Probe(_chain("s", [0]), ["s0"], [(-1, 1)])


def several_dimensions() -> Probe:
    """One step with three numbers from -1 to 1, each with its own best value."""
    return _aiming([(-1, 1)] * 3, [0.4, -0.4, 0.0], [-0.4, 0.0, 0.4])


def uneven_bounds() -> Probe:
    """One step with two numbers, from -2 to 0.5 and from 0 to 2."""
    return _aiming([(-2, 0.5), (0, 2)], [-0.4, -0.4], [0.4, 0.4])


def action_mask() -> Probe:
    """Three actions, of which a mask rules out one. Two states differ only in their masks.

    The way to the state whose prize is ruled out seems best if its value ignores the mask.
    """
    prize, forbidden, penalty = Move(1), Move(1, is_legal=False), Move(-1)
    nodes = {
        "open": Node("door", (penalty, prize, forbidden)),
        "shut": Node("door", (penalty, forbidden, penalty)),
        "fork": Node("fork", (forbidden, Move(0, "shut"), Move(0, "safe"))),
        "safe": Node("safe", (Move(0.5), Move(0.5), forbidden)),
    }
    return Probe(nodes, ["open", "shut", "fork"])


def two_agents() -> Probe:
    """Each of two rivals sees which action earns it 0.5. That action costs the other 1."""
    nodes = _both_ways(Move(0.5, pays_other=-1), Move(0))
    return Probe(nodes, list(nodes), agents=2)


PROBES: dict[str, Callable[..., Probe]] = {
    build.__name__: build
    for build in (
        *(constant_value, observed_value, discounting, bandit, contextual_bandit, delayed_reward),
        *(truncation, episode_boundary, reward_timing, action_timing, slot_mixing),
        *(memory, memory_reset, exploration),
        *(impatience, patience, truncation_choice, boundary_choice),
        *(inner_optimum, indifference, several_dimensions, uneven_bounds, action_mask, two_agents),
    )
}
