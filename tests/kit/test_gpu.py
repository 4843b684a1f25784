"""Games on a device, against the same on the CPU. It is simulated unless GYM3X_TEST_GPU=1."""

import contextlib
import copy
import gc
import os
from dataclasses import replace

import numpy as np
import pytest
from support.helpers import assert_same, play, python
from support.kit_games import CARTPOLE, TURF, counter
from support.traces import TRACES, trace_options

import gym3x
from gym3x import kit, types_np
from gym3x.games.haxball.stadiums.hbs import load_stadium
from gym3x.testing.env_check.snapshots import snapshot
from gym3x.types import multimap

IS_REAL = os.environ.get("GYM3X_TEST_GPU") == "1"
CARDS = "support.kit_games:cards"
slow = pytest.mark.slow


@pytest.fixture(autouse=True)
def _device(monkeypatch):
    if not IS_REAL:
        monkeypatch.setenv("NUMBA_ENABLE_CUDASIM", "1")


def both(name, num, **options):
    return [gym3x.make(name, num, 5, device=device, **options) for device in ("cuda", "cpu")]


SHAPED = {"rewards": {"goal": 1, "touch": 0.1, "progress": 1}, "start": "random"}
SMALL = load_stadium("small")
LOOSE = [
    replace(SMALL.discs[0], pos=(50 * (n % 10) - 225, 40 * (n // 10) - 80), speed=(n % 3, 1))
    for n in range(50)
]
CROWDED = replace(SMALL, discs=(*SMALL.discs, *LOOSE))
EXACT_GAMES = [
    pytest.param(TURF, 4 * 37, {"max_steps": 7}, id="turf"),
    pytest.param("haxball", 2 * 70, {"max_ticks": 200, **SHAPED}, id="1v1", marks=slow),
    pytest.param(
        "haxball",
        5 * 33,
        {"red": 3, "blue": 2, "state": True, "ticks_per_step": (2, 9), "score_limit": 2}
        | {"max_ticks": 150, "stadium": "small", **SHAPED},
        id="3v2",
        marks=slow,
    ),
    pytest.param("haxball", 2 * 3, {"stadium": CROWDED, "max_ticks": 200}, id="crowd", marks=slow),
    pytest.param("arena", 6 * 35, {"max_steps": 60, "state": True}, id="arena", marks=slow),
    pytest.param("arena", 6, {"max_steps": 20, "actions": "discrete"}, id="discrete", marks=slow),
]


@pytest.mark.parametrize(("name", "num", "options"), EXACT_GAMES)
def test_it_plays_exactly_as_the_cpu_does(name, num, options, tmp_path):
    gpu, cpu = both(name, num, **options)
    host, rng = gym3x.ToHostWrapper(gpu), np.random.default_rng(0)
    for step in range(150):
        ac = types_np.sample(cpu.ac_space, (num,), rng)
        some = (rng.random(num // cpu.group_size) < 0.5).repeat(cpu.group_size)
        waiting = np.flatnonzero(some & cpu.observe()[2])
        for env in (host, cpu):
            env.act_except(ac, waiting)
            if step in (30, 33):
                env.restart(np.flatnonzero(some), seed=9 if step == 30 else None)
        assert_same(snapshot(host), snapshot(cpu))
    assert gpu.get_state() == cpu.get_state()
    assert_same(gpu.get_outcomes(), cpu.get_outcomes())
    assert (gpu.render(1) == cpu.render(1)).all()

    gym3x.save_checkpoint(cpu, tmp_path / "cpu")
    states, twin = cpu.get_state(), gym3x.ToHostWrapper(copy.deepcopy(gpu))
    expected = play(cpu)
    assert_same(play(twin), expected)
    gym3x.load_checkpoint(gpu, tmp_path / "cpu")
    assert_same(play(host), expected)
    host.set_state(states)
    assert_same(play(host)[1:], expected[1:])


@pytest.mark.parametrize("name", [CARTPOLE, CARDS], ids=["cartpole", "cards"])
def test_library_functions_differ_only_by_rounding(name):
    gpu, cpu = both(name, 300)
    host = gym3x.ToHostWrapper(gpu)
    for step in range(60):
        ac = types_np.sample(cpu.ac_space, (300,), np.random.default_rng(step))
        results = []
        for env in (host, cpu):
            env.act(ac)
            rew, ob, first = env.observe()
            results.append(
                {"rew": rew, "ob": ob, "first": first, "end": env.get_endings().final_ob}
            )
        multimap(lambda a, b: np.testing.assert_allclose(a, b, rtol=1e-6, atol=1e-9), *results)
    assert host.get_info() == cpu.get_info()


def test_it_keeps_the_protocol():
    gym3x.check_env(
        lambda num=8, seed=0: gym3x.ToHostWrapper(gym3x.make(CARDS, num, seed, device="cuda"))
    )


@slow
@pytest.mark.parametrize("path", sorted(TRACES.glob("*.npz")), ids=lambda path: path.stem)
def test_traces_replay_exactly(path):
    with np.load(path) as file:
        trace = dict(file)
    env = gym3x.make(
        "haxball", 40 * trace["inputs"].shape[1], device="cuda", **trace_options(trace)
    )
    for tick, (inputs, goal) in enumerate(zip(trace["inputs"], trace["goal"])):
        if tick % 16 == 0 or goal or tick == len(trace["goal"]) - 1:
            with env.on_host() as game:
                assert (game.discs == trace["discs"][tick]).all(), f"tick {tick}"
        env.act(np.tile(inputs, 40))
        assert env.observe()[2].tolist() == [bool(goal)] * env.num


def test_what_is_held_never_changes_and_what_is_let_go_is_reused():
    env = gym3x.make(CARTPOLE, 64, 0, device="cuda")
    held, addresses = [], set()
    for step in range(60):
        env.act(np.full(64, step % 2))
        ob = env.observe()[1]
        if step % 10 == 0:
            held.append((ob[3:], np.asarray(ob)[3:]))
        addresses.add(ob.address)
    env.close()
    del env
    gc.collect()
    assert len(addresses) < 15
    assert all((np.asarray(view) == values).all() for view, values in held)


def test_a_bad_action_on_the_device_moves_nothing():
    env = gym3x.make(CARDS, 50, 0, device="cuda")
    good, before = types_np.zeros(env.ac_space, (50,)), env.get_state()
    upload = env._memory.upload
    for key, value, error, words in [
        ("call", np.arange(50) // 49 * 3, ValueError, "slot 49 is 3"),
        ("call", -np.ones(50, np.int8), ValueError, "slot 0 is -1"),
        ("call", np.zeros(50, np.float32), TypeError, "must hold integers"),
        ("call", np.zeros(49, np.int64), ValueError, "must have the shape"),
        ("bet", np.full((50, 2), np.nan), ValueError, "not finite"),
        ("bet", np.zeros((50, 2), np.float16), TypeError, "float16"),
    ]:
        with env._device:
            ac = multimap(upload, good | {key: value})
        with pytest.raises(error, match=words):
            env.act(ac)
    with env._device:  # the first key is flagged on the device before the second is refused
        ac = multimap(upload, {"bet": np.full((50, 2), np.nan), "call": np.zeros(50, np.float16)})
    with pytest.raises(TypeError, match="float16"):
        env.act(ac)
    env._host_is_current = False
    assert env.get_state() == before
    env.act(good)
    assert env.get_state() != before


def test_an_index_bug_raises_and_bars_further_steps():
    env = counter()(3, device="cuda")
    with pytest.raises(RuntimeError, match="raised an exception on the GPU"):
        env.act([0, 2, 0])
    with pytest.raises(RuntimeError, match="stopped in mid-step"):
        env.observe()
    env.restart()
    env.act([0, 1, 0])
    assert env.observe()[1].tolist() == [1, 1, 1]


def test_options_reach_the_device():
    env = gym3x.make(CARDS, 2, 0, device="cuda")
    env.callmethod("set_options", stake=[7, 8])
    env.restart()
    env.act({"bet": np.zeros((2, 2)), "call": [1, 1]})
    assert env.observe()[0].tolist() == [7, 8]


@pytest.mark.parametrize(
    "outer",
    [
        gym3x.NormalizeRewardWrapper,
        gym3x.EpisodeStatsWrapper,
        lambda env: gym3x.ConcatEnv([env]),
        lambda env: gym3x.ToGymnasiumVectorEnv(env),
        lambda env: gym3x.OpponentWrapper(env, "random"),
    ],
)
def test_a_layer_for_numpy_refuses_with_the_way_out(outer):
    env = gym3x.make(TURF, device="cuda")
    with pytest.raises(TypeError, match=r"on a GPU.*ToHostWrapper"):
        outer(env)
    outer(gym3x.ToHostWrapper(env)).close()


def test_the_viewer_passes_device_arrays_on_and_says_that_it_copies(capsys):
    with gym3x.ViewerWrapper(gym3x.make(TURF, device="cuda", max_steps=2), display="none") as env:
        for _ in range(4):
            env.act([1, 2, 3, 4])
        assert isinstance(env.observe()[1], kit.DeviceArray)
        assert isinstance(env.get_endings().final_ob, kit.DeviceArray)
        assert "turf" in env.page()._repr_html_()
    assert "copies every step" in capsys.readouterr().err


def test_what_cannot_run_there_is_refused():
    with pytest.raises(TypeError, match="cannot run on a GPU"):
        gym3x.make("identity", device="cuda")
    with pytest.raises(TypeError, match="only on the CPU"):
        gym3x.make("arcade/maze", device="cuda")
    with pytest.raises(ValueError, match='need device="cpu"'):
        gym3x.make("haxball", observations="pixels", device="cuda")
    with pytest.raises(ValueError, match="device must be"):
        gym3x.make("haxball", device="gpu")


def test_with_no_gpu_or_no_extra_it_says_so():
    script = 'import gym3x; gym3x.make("haxball", device="cuda")'
    done = python(script, check=False, NUMBA_ENABLE_CUDASIM="0", CUDA_VISIBLE_DEVICES="")
    assert 'pip install "gym3x[cuda]"' in done.stderr or "needs an NVIDIA GPU" in done.stderr


def test_torch_shares_the_arrays_and_acts_from_its_own_stream():
    torch = pytest.importorskip("torch")
    gpu, cpu = both(CARDS, 4096)
    assert torch.from_dlpack(rew := gpu.observe()[0]).data_ptr() == rew.address
    env, seen = gym3x.TorchWrapper(gpu), []
    load = torch.ones((2048, 2048) if IS_REAL else (1, 1), device=env.device)
    with torch.cuda.stream(torch.cuda.Stream()) if IS_REAL else contextlib.nullcontext():
        for _ in range(20):
            deck = env.observe()[1]["deck"]
            late = (load @ load @ load)[0, 0] * 0  # keeps the stream behind the host
            ac = {"bet": (deck.T[:2] + late).T / 8, "call": (deck[:, 2] + late).int() % 3}
            seen.append(deck + late)
            del deck
            env.act(ac)
    for deck in seen:
        expected = cpu.observe()[1]["deck"]
        assert (deck.cpu().numpy() == expected).all()
        cpu.act({"bet": expected[:, :2] / 8, "call": expected[:, 2] % 3})
    assert env.get_endings().final_ob["deck"].device == env.device
    assert env.device.type == ("cuda" if IS_REAL else "cpu")
    sent = gym3x.TorchWrapper(cpu, env.device).observe()[1]["deck"]
    assert (sent == env.observe()[1]["deck"]).all()


def test_jax_shares_the_arrays_and_acts():
    jax = pytest.importorskip("jax")
    gpu, cpu = both(TURF, 400)
    choose = jax.jit(lambda ob: ob.sum((1, 2)) % 5)
    for _ in range(20):
        ob = jax.dlpack.from_dlpack(ours := gpu.observe()[1])
        assert ob.unsafe_buffer_pointer() == ours.address
        gpu.act(choose(ob))
        cpu.act(cpu.observe()[1].sum((1, 2)) % 5)
    assert gpu.get_state() == cpu.get_state()
