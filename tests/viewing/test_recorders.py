import errno
import os
import pickle
import sys
from pathlib import Path

import imageio.v3 as iio
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from support.envs import WalkEnv
from support.helpers import assert_same, play, python
from support.strategies import spaces
from support.viewing import Slides, running

import gym3x
from gym3x.testing import IdentityEnv, check_env


@pytest.fixture(params=["gif", "mp4"])
def kind(request):
    if request.param == "mp4":
        pytest.importorskip("av")
    return request.param


def frames(path):
    if str(path).endswith("gif"):
        return iio.imread(path, mode="RGB", index=None).astype(int)
    with pytest.importorskip("av").open(str(path)) as file:
        return np.array([frame.to_ndarray(format="rgb24") for frame in file.decode(video=0)], int)


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def trajectory(path):
    return gym3x.load_trajectory(path) if path.suffix == ".npz" else pickle.loads(path.read_bytes())


@pytest.mark.parametrize(
    "wrap",
    [
        lambda env, folder: gym3x.VideoRecorderWrapper(env, folder, format="gif", every=40),
        gym3x.TrajectoryRecorderWrapper,
    ],
    ids=["video", "trajectory"],
)
def test_they_keep_the_rules(wrap, tmp_path):
    assert not check_env(lambda seed: wrap(WalkEnv(seed=seed), tmp_path)).unchecked


@pytest.mark.parametrize("size", [(1, 1), (33, 47)])
def test_a_video_has_a_frame_before_each_action(kind, size, tmp_path):
    (tmp_path / f"a00000.{kind}").write_text("mine")
    with gym3x.VideoRecorderWrapper(
        Slides(2, 5, size), tmp_path, 1, prefix="a", format=kind, every=2, size=size[1]
    ) as env:
        play(env, 23)
    assert names(tmp_path) == [f"a0000{n}.{kind}" for n in (0, 1, 2, "3.unfinished")]
    assert (tmp_path / f"a00000.{kind}").read_text() == "mine"
    whole, unfinished = frames(tmp_path / f"a00002.{kind}"), frames(env.videopath)
    assert (len(whole), len(unfinished)) == (5, 3)
    if size != (1, 1):
        expected = np.array([[10 * step, 40, 0] for step in range(5)])
        assert whole[:, 20, 20] == pytest.approx(expected, abs=0 if kind == "gif" else 6)


def test_a_grid_a_hook_and_a_late_info_frame(tmp_path):
    class Late(Slides):
        def get_info(self):
            return [{"rgb": frame} if self.steps else {} for frame in self.observe()[1]["rgb"]]

    class Flipped(gym3x.VideoRecorderWrapper):
        def _process_frame(self, frame):
            return frame[:, ::-1]

    play(Flipped(Late(4), tmp_path, info_key="rgb", grid=True, format="gif", size=26), 5)
    video = frames(tmp_path / "00000.gif")
    assert (len(video), video[0, 1::10, 1::14, 1].tolist()) == (4, [[40, 0], [120, 80]])


def test_writer_kwargs(tmp_path):
    av = pytest.importorskip("av")

    def recorded(**keywords):
        env = IdentityEnv(Slides(size=(40, 40)).ob_space, episode_len=4)
        play(env := gym3x.VideoRecorderWrapper(env, tmp_path, writer_kwargs=keywords, size=40), 4)
        with av.open(env.videopath) as file:
            stream = file.streams.video[0]
            codec = stream.codec_context
            return codec.name, codec.pix_fmt, codec.width, stream.average_rate, file.size

    assert recorded(output_params=["-f", "mp4"])[:4] == ("h264", "yuv420p", 40, 15)
    assert recorded(codec="mpeg4", macro_block_size=16, fps=30)[:4] == ("mpeg4", "yuv420p", 48, 30)
    assert recorded(output_params=["-pix_fmt", "yuv444p"])[1] == "yuv444p"
    assert recorded(quality=9)[4] > 2 * recorded(ffmpeg_params=["-crf", "45"])[4]
    for bad in ({"qualty": 1}, {"codec": "none"}, {"output_params": ["-vf", "hflip"]}):
        with pytest.raises(ValueError, match=r"quality|none|vf"):
            recorded(**bad)


def test_a_killed_video_plays_up_to_its_last_second(kind, tmp_path):
    script = f"""
        import os, signal, gym3x
        from support.viewing import Slides
        env = gym3x.VideoRecorderWrapper(Slides(length=999, size=(64, 64)), ".", format={kind!r})
        for _ in range(100):
            env.act([0])
        os.kill(os.getpid(), signal.SIGKILL)
    """
    with running("-c", script, cwd=tmp_path) as process:
        assert process.wait(60) == -9
    assert len(frames(tmp_path / f"00000.{kind}")) >= 85


def test_a_program_that_never_closes_still_leaves_a_whole_video(kind, tmp_path):
    script = f"""
        import gym3x
        env = gym3x.VideoRecorderWrapper(gym3x.make("timing"), ".", format={kind!r})
        env.act([0]), env.act([0])
    """
    assert python(script, cwd=tmp_path).stderr == ""
    assert len(frames(tmp_path / f"00000.unfinished.{kind}")) == 2


NO_ROOM = """
    import os, resource, gym3x
    from support.viewing import Slides
    env = gym3x.testing.IdentityEnv(Slides(size=(64, 64)).ob_space, episode_len=50)
    env = gym3x.{}(env, ".", format={!r})
    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, resource.RLIM_INFINITY))
    try:
        for _ in range(50):
            env.act(env.observe()[1])
    except OSError as error:
        print(error.errno, len(os.listdir()))
    resource.setrlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    env.close()
"""


def test_no_room_for_a_video_is_an_error(kind, tmp_path):
    with running("-c", NO_ROOM.format("VideoRecorderWrapper", kind), cwd=tmp_path) as process:
        assert process.communicate(timeout=60)[0] == f"{errno.EFBIG} 1\n"


@pytest.mark.parametrize("format", ["pickle", "npz"])
def test_no_room_for_a_trajectory_is_an_error_and_loses_nothing(format, tmp_path):
    with running(
        "-c", NO_ROOM.format("TrajectoryRecorderWrapper", format), cwd=tmp_path
    ) as process:
        assert process.communicate(timeout=60) == (f"{errno.EFBIG} 0\n", "")
    (path,) = tmp_path.iterdir()
    assert len(trajectory(path)["reward"]) == 50


@pytest.mark.parametrize("format", ["pickle", "npz"])
def test_trajectories_hold_each_step_and_the_ending(format, tmp_path):
    with gym3x.TrajectoryRecorderWrapper(WalkEnv(2), tmp_path, "t", format) as env:
        for action in ([0, 1], [2, 1], [1, 1], [0, 0], [1, 1]):
            env.act(np.array(action, np.int8))
    assert names(tmp_path) == [f"t00000000{n}.{format}" for n in (0, 1, "2.unfinished")]
    ended, cut, unfinished = (trajectory(tmp_path / name) for name in names(tmp_path))
    assert_same(ended["act"], np.array([0, 2], np.int8))
    assert (ended["ob"][:, 0].tolist(), ended["final_ob"][0], ended["reward"].tolist()) == (
        [0, 1],
        2,
        [0, 2],
    )
    assert (ended["info"], ended["final_info"]) == ([{}, {}], {"length": 2})
    assert [(t["finished"], t["truncated"]) for t in (ended, cut, unfinished)] == [
        (True, False),
        (True, True),
        (False, True),
    ]
    assert (cut["final_ob"][0], unfinished["final_ob"][0], unfinished["act"].tolist()) == (
        5,
        3,
        [1, 0, 1],
    )


@given(spaces, st.integers(1, 40))
def test_any_space_is_recorded_as_it_was_seen(tmp_path_factory, space, length):
    folder = tmp_path_factory.mktemp("trajectories")
    env, seen = (
        gym3x.TrajectoryRecorderWrapper(IdentityEnv(space, length), folder, format="npz"),
        [],
    )
    for _ in range(length):
        seen.append(env.observe()[1])
        env.act(seen[-1])
    saved = trajectory(folder / "000000000.npz")
    assert_same((saved["ob"], saved["act"]), (gym3x.types_np.concat(seen),) * 2)


def test_infos_are_copied_and_survive_an_npz(tmp_path):
    info = {"../a": np.arange(3), "__/a": np.ones(2), 7: (1, [None, "é"]), "log": []}
    env = gym3x.TrajectoryRecorderWrapper(Slides(length=2, info=info), tmp_path, format="npz")
    for step in range(2):
        info["log"].append(step)
        env.act([0])
    first, second = trajectory(tmp_path / "000000000.npz")["info"]
    assert_same(first, {**info, "log": []})
    assert second["log"] == [0]
    with np.load(tmp_path / "000000000.npz") as file:
        assert not any(".." in name for name in file)


def test_two_processes_share_a_folder(tmp_path):
    script = """
        import sys, gym3x
        env = gym3x.TrajectoryRecorderWrapper(gym3x.make("identity"), ".")
        env = gym3x.VideoRecorderWrapper(env, ".", format="gif", every=20)
        for _ in range(400):
            env.act([int(sys.argv[1])])
    """
    with (
        running("-c", script, "0", cwd=tmp_path) as a,
        running("-c", script, "1", cwd=tmp_path) as b,
    ):
        assert a.wait(60) == b.wait(60) == 0
    actions = [trajectory(path)["act"][0] for path in tmp_path.glob("*.pickle")]
    assert (len(actions), sum(actions), len(names(tmp_path))) == (800, 400, 840)


def test_a_prefix_cannot_leave_the_folder(tmp_path):
    with pytest.raises(ValueError, match="prefix"):
        gym3x.TrajectoryRecorderWrapper(WalkEnv(), tmp_path, "../up")


def test_format_1_opens_and_a_damaged_file_says_so(tmp_path):
    whole = Path(__file__).with_name("format_1.npz")
    assert trajectory(whole)["ob"]["rgb"][:, 1, 1, 0].tolist() == [0, 10, 20, 30, 40]
    for content in (whole.read_bytes()[:-40], b"", b"text"):
        (tmp_path / "bad.npz").write_bytes(content)
        with pytest.raises(ValueError, match="not a whole gym3x"):
            trajectory(tmp_path / "bad.npz")


def command(*words, cwd):
    with running("-m", *words, cwd=cwd) as process:
        output = "".join(process.communicate(timeout=120))
    return process.returncode, output


def test_the_record_command(tmp_path):
    (tmp_path / "mine.py").write_text("def right(ob): return [3] * len(ob)")
    words = "gym3x", "record", "haxball", "a.gif", "--steps", "6", "--policy", "mine:right"
    assert command(*words, cwd=tmp_path)[0] == 0
    video = frames(tmp_path / "a.gif")
    assert (video.shape, video[-1, 230, 176, 0] > 200) == ((6, 440, 840, 3), True)
    code, output = command(*words, cwd=tmp_path)
    assert (code, "never overwrites" in output) == (2, True)
    replayed = str(Path(__file__).with_name("format_1.npz"))
    assert command("gym3x", "record", replayed, "b.gif", cwd=tmp_path)[0] == 0
    replay = frames(tmp_path / "b.gif")
    assert replay[:, -1, -1, 0].tolist() == [0, 10, 20, 30, 40, 0]  # and the last observation


@pytest.mark.skipif(sys.platform != "linux", reason="fills the disk by a limit on file sizes")
def test_a_failed_record_command_leaves_no_file(kind, tmp_path):
    script = f"""
        import resource
        from gym3x.cli.app import app
        resource.setrlimit(resource.RLIMIT_FSIZE, (5000, resource.RLIM_INFINITY))
        app(["record", "identity", "a.{kind}", "--steps", "60"])
    """
    done = python(script, cwd=tmp_path, check=False)
    assert (done.returncode, "too large" in done.stderr, names(tmp_path)) == (2, True, [])


def test_videos_keep_the_games_pace_and_small_frames_grow(tmp_path):
    env = Slides(length=2)
    env.steps_per_second = 5
    play(gym3x.VideoRecorderWrapper(gym3x.EpisodeStatsWrapper(env), tmp_path, format="gif"), 2)
    with Image.open(tmp_path / "00000.gif") as video:
        assert (video.size, video.info["duration"]) == ((252, 168), 200)
    with gym3x.make("arena", 12, workers=2) as pool:
        assert gym3x.ToGymnasiumVectorEnv(pool).metadata["render_fps"] == 7.5
    cart = gym3x.make("gym/CartPole-v1")
    assert gym3x.ToGymnasiumEnv(cart).metadata["render_fps"] == 50


def test_an_adapters_tiled_picture_fits_on_a_screen():
    assert gym3x.ToShareVecEnv(gym3x.make("haxball", 128)).render().shape == (588, 1120, 3)


def test_stable_baselines_gets_that_picture_and_the_pace():
    pytest.importorskip("stable_baselines3")
    venv = gym3x.ToSB3VecEnv(gym3x.make("haxball", 64))
    assert (venv.render().shape, venv.metadata["render_fps"]) == ((588, 1120, 3), 10)


def test_random_agent_takes_gym3s_flags(tmp_path):
    (tmp_path / "mine.py").write_text(
        "import gym3x\ndef make(**options):\n    print(options)\n    return gym3x.make('timing')"
    )
    words = "--fn_path", "mine:make", "--a", "int:25", "--b=bool:true", "--c", "7"
    with running("-m", "gym3x.scripts.random_agent", *words, cwd=tmp_path) as process:
        assert process.stdout.readline() == "{'num': 1, 'a': 25, 'b': True, 'c': '7'}\n"
        assert process.stdout.readline().startswith("step 0 ")


def test_an_info_that_cannot_be_pickled_loses_no_episode(tmp_path):
    with pytest.warns(UserWarning, match="'hook'"):
        play(
            gym3x.TrajectoryRecorderWrapper(Slides(info={"hook": lambda: 0, "n": [1]}), tmp_path),
            10,
        )
    assert [trajectory(path)["info"][0]["n"] for path in tmp_path.iterdir()] == [[1], [1]]


@pytest.mark.parametrize(
    ("words", "code", "says"),
    [
        ("a/mine.py:make --policy b/mine.py:make", 2, "its name is taken"),
        ("a/none.py:make", 2, "No such file"),
        ("a/mine.py:make --policy bot", 0, "Saved"),
        ("identity --policy bot", 2, "no bot of its own"),
        ("gym/CartPole-v1", 0, "gives no picture"),
    ],
)
def test_the_commands_never_guess(words, code, says, tmp_path):
    for folder in "ab":
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "mine.py").write_text(
            "import gym3x\ndef make(): return gym3x.FrameStackWrapper(gym3x.make('haxball'), 2)"
        )
    (tmp_path / "pygame.py").write_text("raise ImportError('not installed')")
    name, *options = words.split()
    result = command("gym3x", "record", name, "a.gif", "--steps", "2", *options, cwd=tmp_path)
    assert (result[0], says in result[1]) == (code, True), result[1]


@pytest.mark.parametrize("ending", ["pass", "1 / 0", "del env", "os.fork() and os.wait()"])
def test_unfinished_trajectories_are_saved_once_without_a_close(ending, tmp_path):
    script = f"""
        import os, gym3x
        with gym3x.make("identity", 2, episode_len=9) as env:
            env = gym3x.TrajectoryRecorderWrapper(env, {str(tmp_path)!r}, format="npz")
            for _ in range(4):
                env.act([0, 0])
            {ending if hasattr(os, "fork") or "fork" not in ending else "pass"}
    """
    python(script, check=False)
    assert [len(gym3x.load_trajectory(path)["act"]) for path in tmp_path.iterdir()] == [4, 4]


@pytest.mark.skipif(sys.platform != "linux", reason="fills the disk by a limit on file sizes")
@pytest.mark.parametrize("full_at", [range(3, 5), range(5, 6)])
def test_a_video_that_lost_frames_is_not_named_as_finished(full_at, tmp_path):
    python(f"""
        import contextlib, resource, signal, gym3x
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        most = resource.getrlimit(resource.RLIMIT_FSIZE)[1]
        game = gym3x.make("timing", episode_len=6)
        with gym3x.VideoRecorderWrapper(game, {str(tmp_path)!r}, format="gif") as env:
            for step in range(12):
                resource.setrlimit(resource.RLIMIT_FSIZE, (1 if step in {full_at} else most, most))
                with contextlib.suppress(OSError):
                    env.act([0])
    """)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["00000.unfinished.gif", "00001.gif"]
