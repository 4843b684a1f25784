"""The steps that a viewer keeps, read back from saved pages."""

import base64
import io
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from support.helpers import play
from support.strategies import spaces
from support.viewing import Slides
from support.viewing_page import recording_in

import gym3x
from gym3x.testing import IdentityEnv
from gym3x.types import Discrete, Real, TensorType
from gym3x.viewing.model import history, tally
from gym3x.viewing.planes import planes

TESTS = Path(__file__).parent.parent


class Saved:
    def __init__(self, page, slot=0):
        self.data = recording_in(page.html)
        self.rows, self._details = self.data["slots"][str(slot)]
        self.about = self.data["about"]
        self.endings = [row for row in self.rows if "result" in row]

    def details(self, row):
        return self._details[str(row["id"])]

    def picture(self, row):
        text = self.data["pictures"][self.data["tiles"][str(row["id"])][0]["picture"]]
        return np.array(Image.open(io.BytesIO(base64.b64decode(text))).convert("RGB"))


@given(st.lists(st.tuples(st.sampled_from("aaaaarq"), st.integers(0, 7)), max_size=80))
def test_the_tally_agrees_with_plain_counting(events):
    (counted := tally.Tally(3)).follow(1)
    plain, ended = [(1, 0, 0.0)] * 3, []
    for time, (event, bits) in enumerate([*events, ("q", 7)]):
        mask = np.array([bits & 1, bits & 2, bits & 4], bool)
        if event == "a":
            tally.count(counted.counts, np.arange(3, dtype=np.float32) + time, mask)
            plain = [(e, n + 1, total + time + slot) for slot, (e, n, total) in enumerate(plain)]
            ended += [(1, *plain[1])] * int(mask[1])
        elif event == "r":
            counted.begin_anew(np.flatnonzero(mask))
        else:
            assert [counted.standing(slot) for slot in range(3)] == plain
            continue
        plain = [(was[0] + (event == "a"), 0, 0.0) if m else was for was, m in zip(plain, mask)]
    assert list(counted.recent) == ended[-20:]


def test_the_tally_finds_endings_anywhere_in_a_big_batch():
    counted, firsts = tally.Tally(200), np.eye(200, dtype=bool)
    for first in firsts:
        tally.count(counted.counts, np.ones(200, np.float32), first)
    assert [counted.standing(s) for s in range(200)] == [(2, 199 - s, 199 - s) for s in range(200)]


def test_a_step_is_an_observation_its_action_and_the_reward_after():
    rows = Saved(gym3x.record_page(IdentityEnv(episode_len=3), steps=40)).rows
    steps = [row for row in rows if "reward" in row]
    assert [row["step"] for row in steps] == ([1, 2, 3] * 14)[:40]
    assert [row["reward"] for row in steps] == [str(int(r["ob"] == r["action"])) for r in steps]
    assert {row["reward"] for row in steps} == {"0", "1"}


@settings(max_examples=25)
@given(spaces)
def test_any_space_makes_a_page(space):
    saved = Saved(gym3x.record_page(IdentityEnv(space, 2), policy=lambda ob: ob, steps=2))
    for row in saved.rows[:2]:
        assert saved.details(row)["ob"] == saved.details(row)["action"] != []


def test_a_step_sat_out_is_not_kept_and_a_restart_starts_the_count_again():
    viewer = gym3x.ViewerWrapper(IdentityEnv(episode_len=3, num=2), display="none", grid=True)
    viewer.act_except([0, 0], [0])
    viewer.act_except([0, 0], [0])
    viewer.act([0, 0])
    viewer.restart([0])
    with pytest.raises(ValueError):
        viewer.act([7, 7])
    viewer.act([0, 0])
    steps = [[row["step"] for row in Saved(viewer.page(), slot).rows] for slot in (0, 1)]
    assert steps == [[1, 1], [1, 2, 3, 3, 1]]


@pytest.mark.parametrize(("limit", "value"), [("MOST_MOMENTS", 10), ("MOST_BYTES", 30_000)])
def test_the_past_is_bounded(monkeypatch, limit, value):
    monkeypatch.setattr(history, limit, value)
    play(viewer := gym3x.ViewerWrapper(Slides(length=999), display="none"), 100)
    steps = [row["step"] for row in Saved(viewer.page()).rows]
    assert steps[-1] == 100
    assert 5 < len(steps) <= 20
    assert len(Saved(gym3x.record_page(Slides(length=999), steps=100)).rows) == 100


def against_a_statue(**options):
    return gym3x.make("haxball", seed=0, opponent=lambda ob: [0] * len(ob), **options)


@pytest.mark.parametrize("workers", [0, 1])
def test_a_goal_is_named_and_its_last_frame_has_the_ball_in_the_net(workers):
    options = {"wrap": lambda env: gym3x.FrameStackWrapper(env, 2), "workers": workers}
    with against_a_statue(start="random", **options) as env:
        saved = Saved(gym3x.record_page(env, policy="bot", steps=130))
    assert saved.about["obNames"][""][4] == "ball_x"
    assert saved.endings
    for end in saved.endings:
        side = end["agent"].split()[0]
        assert (end["result"], end["total"]) == (f"Goal: {side} wins", "1")
        ball = np.argwhere((saved.picture(end)[40:] == 255).all(axis=2))[:, 1]
        assert (ball > 790).sum() > 50 if side == "red" else (ball < 50).sum() > 50
        assert "ended_by: goal" in saved.details(end)["info"]
        following = saved.rows[saved.rows.index(end) + 1 :][:1]
        assert [saved.details(row)["info"] for row in following] in ([], [""])


def test_an_ending_that_the_game_never_saw_says_that_its_picture_is_older():
    saved = Saved(gym3x.record_page(gym3x.TimeLimitWrapper(gym3x.make("haxball"), 2), steps=2))
    assert saved.endings[0]["result"] == "Time up: a draw"
    assert "from before the last action" in saved.details(saved.endings[0])["remark"]


def test_the_arenas_last_scene_is_what_one_more_step_would_have_drawn():
    short, long = (gym3x.make("arena", seed=3, max_steps=steps) for steps in (25, 26))
    for _ in range(25):
        action = long.bot()(long.observe()[1])
        short.act(action), long.act(action)
    last, going = short.get_scenes(np.array([0]), True)[0], long.get_scenes(np.array([0]))[0]
    assert 0 < going["health"].min() < 100
    for name in ("x", "y", "z", "facing_x", "health", "statue_health", "items", "focus", "tick"):
        assert last[name] == pytest.approx(going[name], abs=0.01), name


@pytest.mark.parametrize(("name", "result"), [("bigfish", "Died"), ("maze", "Time up")])
def test_the_arcades_endings(name, result):
    env = gym3x.make(f"arcade/{name}", seed=0)
    with gym3x.ViewerWrapper(gym3x.ActionRepeatWrapper(env, 100), display="none") as viewer:
        while viewer.act([4]) or not viewer.get_endings():
            pass
        saved = Saved(viewer.page())
        assert saved.endings[0]["result"] == result
        assert (saved.picture(saved.endings[0]) == viewer.get_endings().final_ob["rgb"][0]).all()


def test_names_are_dropped_where_a_wrapper_has_changed_the_size():
    arena = gym3x.make("arena")
    for env, named in (
        (gym3x.ExtractDictObWrapper(arena, "ob"), {"": 72}),
        (gym3x.FlattenObservationWrapper(gym3x.FrameStackWrapper(gym3x.make("haxball"), 2)), {}),
    ):
        about = Saved(gym3x.record_page(env, steps=1)).about
        assert {path: len(names) for path, names in about["obNames"].items()} == named


@pytest.mark.parametrize(
    ("shape", "count", "size"),
    [
        ((20, 30, 3), 1, (20, 30)),
        ((20, 30, 4), 4, (20, 30)),
        ((4, 20, 30), 4, (20, 30)),
        ((12, 20, 20), 4, (20, 20)),
        ((2, 20, 30, 3), 2, (20, 30)),
        ((20, 30), 1, (20, 30)),
        ((4, 30), 0, None),
        ((2, 2, 2), 0, None),
    ],
)
def test_the_pictures_in_an_observation(shape, count, size):
    assert [p.shape[:2] for p in planes(np.full(shape, -1.5))] == [size] * count


@pytest.mark.parametrize("source", ["observation", "render"])
@pytest.mark.parametrize(
    "colour",
    [np.uint8([255, 0, 51, 255]), np.float32([1, 0, 0.2]), np.float32([255, 0, 51, 255])],
)
def test_rgba_and_float_frames_are_shown_in_colour(colour, source):
    frame = np.tile(colour, (8, 8, 1))
    env = Slides(size=(8, 8))
    env.ob_space = TensorType(
        Real() if colour.dtype.kind == "f" else Discrete(256, "uint8"), frame.shape
    )
    env.observe = lambda: (np.zeros(1, np.float32), frame[None], np.array([env.steps == 0]))
    if source == "render":
        env.render = lambda slot=0: frame[:4]
    saved = Saved(gym3x.record_page(env, steps=1))
    picture = saved.picture(saved.rows[0])
    assert len(picture) == (4 if source == "render" else 8)
    assert (picture == (255, 0, 51)).all()


def test_a_rich_picture_is_kept_small():
    shades = np.add.outer(np.arange(256) // 2, np.zeros(256))[..., None]
    frame = (shades + np.random.default_rng(0).integers(4, size=(256, 256, 3))).astype(np.uint8)
    packed = history.pack(frame)
    assert len(packed) < len(history.as_png(frame)) / 4
    assert np.abs(history.pixels_of(packed) - frame.astype(int)).mean() < 2


def recorded(env, folder, steps):
    """The first episode's file, and what the env drew before each step."""
    drawn = []
    with gym3x.TrajectoryRecorderWrapper(env, folder, format="npz") as recorder:
        for _ in range(steps):
            drawn.append(recorder.render(0))
            play(recorder, 1)
    return min(folder.iterdir()), drawn


@pytest.mark.parametrize(
    "make",
    [
        lambda: against_a_statue(stadium="small", red=2, blue=2, max_ticks=240, start="random"),
        lambda: gym3x.make("haxball", stadium=TESTS / "games/haxball/traces/joints.hbs"),
        lambda: gym3x.NormalizeObservationWrapper(gym3x.make("haxball", 4, workers=2)),
        lambda: gym3x.make("arena", max_steps=4),
    ],
    ids=["opponent", "own stadium", "pool", "arena"],
)
def test_a_trajectory_replays_as_the_game(make, tmp_path):
    path, drawn = recorded(make(), tmp_path, 5)
    saved = Saved(gym3x.record_page(path))
    *steps, end = saved.rows
    assert len(steps) >= 4
    assert all((saved.picture(row) == picture).all() for row, picture in zip(steps, drawn))
    assert (saved.picture(end) != saved.picture(steps[-1])).any()
    assert saved.about["obNames"]
    assert saved.about["pace"] in (10, 7.5)


def test_a_grey_stack_replays_in_colour_beside_what_the_agent_saw(tmp_path):
    env = gym3x.FrameStackWrapper(gym3x.GrayscaleWrapper(Slides(size=(16, 16))), 4)
    path, drawn = recorded(env, tmp_path, 3)
    saved = Saved(gym3x.record_page(path))
    assert (saved.picture(saved.rows[2]) == drawn[2]).all()
    assert len(saved.details(saved.rows[2])["ob"][0]["pictures"]) == 4
    assert saved.endings[0]["result"].startswith("Cut short")


def test_symbolic_observations_replay_as_the_game(tmp_path):
    path, _ = recorded(gym3x.make("arcade/maze", seed=0, observations="symbolic"), tmp_path, 1)
    saved, twin = Saved(gym3x.record_page(path)), gym3x.make("arcade/maze", seed=0)
    assert (saved.picture(saved.rows[0]) == twin.observe()[1]["rgb"][0]).all()


class Painted(IdentityEnv):
    def __init__(self, shade=0):
        super().__init__(TensorType(Discrete(9), ()), episode_len=9)
        self.guide = gym3x.Guide(
            name=f"{__name__}:Painted", options={"shade": shade, "wrap": "no:such"}
        )
        self.shade = shade

    def get_scenes(self, worlds, final=False):
        return np.array([(ob,) for ob in self.observe()[1][worlds]], [("ob", "u1")])

    def draw_scene(self, scene, agent):
        return np.full((2, 2, 3), (scene["ob"], self.shade, 0), np.uint8)

    def render(self, slot=0):
        return self.draw_scene(self.get_scenes(np.array([slot]))[0], 0)


def test_a_file_never_chooses_the_code_that_runs(tmp_path, capsys):
    path, drawn = recorded(Painted(shade=7), tmp_path, 2)
    assert Saved(gym3x.record_page(path)).data["pictures"] == []
    assert "--game" in capsys.readouterr().err
    saved = Saved(gym3x.record_page(path, game=f"{__name__}:Painted"))
    assert (saved.picture(saved.rows[1]) == drawn[1]).all()


def test_format_1_replays_with_its_ending():
    saved = Saved(gym3x.record_page(TESTS / "stored/trajectory_1.npz"))
    assert [row.get("action") for row in saved.rows] == ["12"] * 9 + [None]
    assert saved.endings[0]["result"] == "Forfeit: won"


def test_a_page_never_overwrites_and_a_failed_run_leaves_no_file(tmp_path):
    with pytest.raises(ZeroDivisionError):
        gym3x.record_page(Slides(), tmp_path / "a.html", lambda ob: 1 / 0)
    assert not list(tmp_path.iterdir())
    page = gym3x.record_page(Slides(), tmp_path / "a.html", steps=1)
    with pytest.raises(FileExistsError):
        page.save(tmp_path / "a.html")
    with pytest.raises(ValueError, match="must end in"):
        gym3x.record_page("identity", tmp_path / "a.gif")
    with pytest.raises(ValueError, match="steps must be from 1 to 10000"):
        gym3x.record_page(Slides(), steps=10**9)
