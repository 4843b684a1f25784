"""Each broken env has one fault, which `check_env` must name."""

import dataclasses

import numpy as np
import pytest
from support.envs import PlainEnv, WalkEnv

import gym3x
from gym3x.testing import ProtocolError, check_env

BROKEN = []


def caught_as(reason):
    def register(maker):
        BROKEN.append(pytest.param(maker, reason, id=maker.__name__))
        return maker

    return register


def observing(name, reason, change):
    """Registers an env whose (rew, ob, first) go through `change`."""
    observe = {"observe": lambda self: change(self, *WalkEnv.observe(self))}
    caught_as(reason)(type(name, (WalkEnv,), observe))


def ending(name, reason, change):
    def get_endings(self):
        endings = WalkEnv.get_endings(self)
        return dataclasses.replace(endings, **change(endings))

    caught_as(reason)(type(name, (WalkEnv,), {"get_endings": get_endings}))


observing("DoubleRewards", "rew must have the dtype", lambda _, r, o, f: (r.astype("d"), o, f))
observing("ShortOb", r"ob must have the shape \(3, 2\)", lambda _, r, o, f: (r, o[:, :1], f))
observing("NanOb", "NaN", lambda _, r, o, f: (r, o * np.float32("nan"), f))
observing("NeverFirst", "new env must show first", lambda _, r, o, f: (r, o, f & False))
observing("LendsItsOb", "rule 1: a later call", lambda env, r, o, f: (r, env.ob, f))
observing("NoisyOb", "observing twice", lambda _, r, o, f: (r, o + np.float32(np.random.rand()), f))
ending("Unsorted", "ascending", lambda endings: {"slots": endings.slots[::-1]})
ending("SureOfNothing", "not known", lambda endings: {"known": ~endings.known})
ending("WideFinalOb", "final_ob", lambda endings: {"final_ob": endings.final_ob.astype("d")})
ending("ScoreAsOutcome", "outcome", lambda endings: {"outcome": endings.slots + 2.0})
ending("Forgetful", "get_endings lists", lambda _: vars(gym3x.Endings.none(WalkEnv().ob_space)))


@caught_as("rule 1: a later call changed.*info")
class ReusesInfos(WalkEnv):
    def get_info(self):
        infos = vars(self).setdefault("infos", [{} for _ in range(self.num)])
        infos[0]["step"] = float(self.ob[0, 0])
        return infos


@caught_as("keeps the caller's action")
class KeepsAction(WalkEnv):
    def act(self, ac):
        super().act(ac)
        self.last = np.asarray(ac)[:]


@caught_as("changed the caller's action")
class EditsAction(WalkEnv):
    def act(self, ac):
        super().act(ac)
        ac[:] = 0


@caught_as("out of range.*was accepted")
class ClipsActions(WalkEnv):
    def act(self, ac):
        super().act(np.clip(ac, 0, 2))


@caught_as("refused.*still changed")
class MovesBeforeChecking(WalkEnv):
    def act(self, ac):
        self.ob[:, 1] += 1
        super().act(ac)


@caught_as("refused actions.*changed the run")
class DrawsBeforeChecking(WalkEnv):
    def act(self, ac):
        self.rngs[0].normal()
        super().act(ac)


@caught_as("must raise ValueError or TypeError")
class Asserts(WalkEnv):
    def act(self, ac):
        assert np.shape(ac) == (self.num,)
        super().act(ac)


@caught_as("must accept a list")
class NeedsArrays(WalkEnv):
    def act(self, ac):
        super().act(ac.copy() if ac.size else ac)


@caught_as("rule 3: restarted twice")
class IgnoresRestartSeed(WalkEnv):
    def restart(self, slots=None, seed=None):
        super().restart(slots)


@caught_as("rule 3: made twice")
def ignores_seed(seed):
    return WalkEnv(seed=np.random.randint(10**9))


@caught_as("every world plays the same")
def one_seed_for_all(seed):
    return gym3x.ConcatEnv([WalkEnv(1, seed), WalkEnv(1, seed)])


@caught_as("not observed")
class AdvancesWhenSeen(WalkEnv):
    seen = False

    def observe(self):
        self.seen = True
        return super().observe()

    def act(self, ac):
        super().act(ac)
        self.rew += self.seen
        self.seen = False


@caught_as("restart changed other slots")
class RestartsEverything(WalkEnv):
    def restart(self, slots=None, seed=None):
        super().restart(None, seed)


@caught_as("reward 0")
class KeepsRewardOnRestart(WalkEnv):
    def restart(self, slots=None, seed=None):
        super().restart(slots, seed)
        self.rew[slots] = 1


@caught_as("must raise NotImplementedError")
class DeniesRestart(WalkEnv):
    can_restart = False


@caught_as("end together")
class LoneEnder(WalkEnv):
    group_size = 3


@caught_as("no episode ended")
class Endless(PlainEnv):
    def act(self, ac):
        self.check(ac)
        self.time = 1


@caught_as("render must return")
class GreyPicture(WalkEnv):
    def render(self, slot=0):
        return np.zeros((4, 4), np.uint8)


@caught_as("rule 4: Shifted changes observations but not final_ob")
def untransformed_final_ob():
    class Shifted(gym3x.Wrapper):
        keeps_additions = True

        def observe(self):
            rew, ob, first = super().observe()
            return rew, ob + 1, first

    return Shifted(WalkEnv())


@caught_as("rule 4: set twice")
def state_survives_set_state():
    class Counting(gym3x.Wrapper):
        keeps_additions, count = True, 0

        def act(self, ac):
            super().act(ac)
            self.count += 1

        def restart(self, slots=None, seed=None):
            super().restart(slots, seed)
            self.count *= slots is not None

        def get_info(self):
            return [{"count": self.count} for _ in range(self.num)]

    return Counting(gym3x.make("haxball", max_ticks=100))


@caught_as("passed inward")
def leaves_inner_open():
    return type("Careless", (gym3x.Wrapper,), {"close": lambda self: None})(WalkEnv())


@pytest.mark.parametrize(("maker", "reason"), BROKEN)
def test_the_fault_is_named(maker, reason):
    with pytest.raises(ProtocolError, match=reason):
        check_env(maker, max_steps=200)


def test_a_sound_env_passes_in_full(capsys):
    assert check_env(WalkEnv).unchecked == []
    assert capsys.readouterr().out == ""


def test_it_says_what_it_could_not_check(capsys):
    env = Endless()
    check_env(env, endless=True)
    printed = capsys.readouterr().out
    for what in ("endings", "restart", "rule 3", "close"):
        assert f"Could not check {what}" in printed
    assert not env.closed


class Vectorised(WalkEnv):
    """One generator for all slots."""

    def __init__(self, num=3, seed=0):
        super().__init__(num, seed)
        self.restart(seed=seed)

    def restart(self, slots=None, seed=None):
        if seed is not None:
            self.rngs = [np.random.default_rng(seed)] * self.num
        super().restart(slots)


class AddsTheSlot(Vectorised):
    def restart(self, slots=None, seed=None):
        for slot in gym3x.chosen_slots(self, slots) if seed is not None else ():
            self.rngs[slot] = np.random.default_rng(seed + slot)
        WalkEnv.restart(self, slots)


def test_other_ways_of_seeding_pass_with_a_word_on_what_they_lack():
    shared, overlapping = check_env(Vectorised), check_env(AddsTheSlot)
    assert (len(shared.unchecked), shared.advice) == (2, [])
    assert "If they share a generator" in shared.unchecked[0]
    assert overlapping.unchecked == []
    assert "Seeds s and s + 1 share" in str(overlapping)


def test_a_false_promise_to_wait_is_caught():
    class Restless(WalkEnv):
        waits_natively = True

        def act(self, ac):
            super().act(ac)
            if self.waiting is not None:
                self.restart(self.waiting)

    with pytest.raises(ProtocolError, match="waited a step then played differently"):
        check_env(Restless)
