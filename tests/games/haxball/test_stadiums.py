import copy
import json
import math
from pathlib import Path

import pyjson5
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.helpers import play

from gym3x.games.haxball import STANDARD_STADIUMS, HaxballEnv, load_stadium

TRACES = Path(__file__).with_name("traces")
BARE = {"name": "Bare", "width": 200, "height": 100, "bg": {}}
ONE_VERTEX = {"vertexes": [{"x": 0, "y": 0}]}


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    path = tmp_path_factory.mktemp("stadiums") / "test.hbs"

    def load(content):
        text = json.dumps({**BARE, **content}) if isinstance(content, dict) else content
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return load_stadium(path)

    return load


def counts(stadium):
    return tuple(len(getattr(stadium, part)) for part in ("vertexes", "segments", "planes"))


@pytest.mark.parametrize("name", STANDARD_STADIUMS)
def test_standard_stadiums_have_the_games_counts(name):
    stadium = HaxballEnv(stadium=name.title().replace(" ", "_")).stadium
    expected = (
        (28, 18, 6) if "rounded" in name else (20, 14, 8) if "hockey" in name else (20, 14, 6)
    )
    assert (counts(stadium), len(stadium.discs), len(stadium.goals)) == (expected, 5, 2)


def test_defaults_traits_and_the_ball(load):
    stadium = load(
        {
            "traits": {"post": {"radius": 8, "cMask": ["red", "blue"], "invMass": 0}},
            "discs": [{"trait": "post", "radius": None, "cMask": ["ball"]}, {"trait": "none"}],
            "ballPhysics": {"cGroup": ["c0"], "radius": 6},
            "joints": [{"d0": 0, "d1": 1, "length": [1, math.inf]}],
        }
    )
    ball, post, plain = stadium.discs
    assert (ball.group, ball.radius) == (2**28 + 64 + 128, 6)
    assert (post.radius, post.mask, post.inv_mass) == (8, 1, 0)
    assert (plain.radius, plain.group, plain.bounce, plain.damping) == (10, 63, 0.5, 0.99)
    assert (stadium.joints[0].longest, stadium.spawn_distance) == (math.inf, 200)


def test_odd_spellings(load):
    stadium = load(
        "\ufeff// comment\r\n{name: 'Caf\\u00e9 ⚽', width: .5, height: +1,"
        "width: 0x10, bg: {},\r\n"
        "traits: [], playerPhysics: [], ballPhysics: ['disc0'], _data: {x: 1}, /* more */\r\n"
        "vertexes: [{x: 1., y: 0, curve: 'x', vis: 3, cMask: ['none', '', 'ball']},],\r\n"
        "discs: [{color: 'FF', radius: 0}, {color: 'FFFFFF00', pos: [3, 4]},"
        "{color: 'transparent'}],"
        "segments: [{v0: 0, v1: 0.0, curveF: Infinity}], joints: [{d0: 0, d1: 1, length: null}]}"
    )
    assert (stadium.name, stadium.width, stadium.vertexes[0].mask) == ("Café ⚽", 16, 1)
    assert [disc.color for disc in stadium.discs] == [(0, 0, 255), (255, 255, 0), None]
    assert (stadium.discs[0].group, stadium.joints[0].shortest) == (63, 5)


def disc(**fields):
    return {"discs": [fields]}


def joint(**fields):
    return {"discs": [{"pos": [3, 4]}], "joints": [{"d0": 0, "d1": 1, **fields}]}


def goal(p0):
    return {"goals": [{"p0": p0, "p1": [0, 9], "team": "red"}]}


def segment(**fields):
    return {**ONE_VERTEX, "segments": [{"v0": 0, "v1": 0, **fields}]}


@pytest.mark.parametrize(
    ("loose", "plain"),
    [
        (disc(pos=["-12.5", " 1e1 "]), disc(pos=[-12.5, 10])),
        (disc(speed=["0x10", ""], gravity=[None, ".5"]), disc(speed=[16, 0], gravity=[0, 0.5])),
        ({"width": "200", **joint(length="9", d1="1")}, joint(length=9)),
        (goal(["-370", "+64."]), goal([-370, 64])),
        (disc(color=["255", None]), disc(color="FF0000")),
        (disc(color=["transparent"]), disc(color="transparent")),
        ({"discs": [[]]}, disc()),
        (
            {"redSpawnPoints": [[-50], [], [None, 7]]},
            {"redSpawnPoints": [[-50, 0], [0, 0], [0, 7]]},
        ),
        (joint(length=[None, 80]), joint(length=[0, 80])),
        (joint(length=[20, None]), joint(length=[20, 0])),
        (joint(length=[20], strength=["rigid"]), joint(length=[20, math.inf])),
        ({"traits": [{"radius": 4}], **disc(trait="post")}, disc()),
        ({"traits": [{"radius": 4}], **disc(trait="0")}, disc(radius=4)),
        ({"playerPhysics": [1], "ballPhysics": "", "bg": ""}, {}),
        ({"kickOffReset": ["full"]}, {"kickOffReset": "full"}),
        (segment(curveF=1, curve="90"), segment(curveF=1)),
    ],
    ids=str,
)
def test_loose_forms_mean_what_they_do_in_the_game(load, loose, plain):
    assert load(loose) == load(plain)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_files_saved_by_windows_editors(load, encoding):
    text = "// Estádio\n" + (TRACES / "curves.hbs").read_text()
    assert load(text.replace("\n", "\r\n").encode(encoding)) == load(text)


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        ("{name: 'x',\n\n bg: }", "not valid JSON5.*line 3"),
        ("", "not valid JSON5"),
        ("[]", "must be an object"),
        ("[" * 10_000, "nested"),
        (b" " * 5_000_000, "at most 4 MiB"),
        (bytes(range(256)), "not valid JSON5"),
        ({"bg": None}, "bg is missing"),
        ({"bg": {"kickOffRadius": -1}}, "bg.kickOffRadius"),
        ({"width": "200px"}, "width must be a number"),
        ({"vertexes": [{"x": 0}]}, r"vertexes\[0\].y is missing"),
        ({"vertexes": [{"x": 0, "y": math.nan}]}, r"vertexes\[0\].y"),
        ({"vertexes": [{"x": 0, "y": 0}] * 256}, "vertexes has 256"),
        ({"discs": [{}] * 255}, "counting the ball"),
        ({"discs": [{"cMask": "ball"}]}, r"discs\[0\].cMask"),
        ({"discs": [None]}, r"discs\[0\] must be an object"),
        (disc(pos=["1,5", 0]), r"discs\[0\].pos\[0\] must be a number, not '1,5'"),
        (disc(pos=[0, "1_0"]), r"discs\[0\].pos\[1\]"),
        (disc(pos=[5]), r"discs\[0\].pos must be a list of two"),
        ({"discs": [{"color": 5}]}, r"discs\[0\].color"),
        ({"discs": [{"trait": "post"}]}, r"discs\[0\].trait"),
        ({**ONE_VERTEX, "segments": [{"v0": 0, "v1": 1}]}, r"segments\[0\].v1"),
        ({**ONE_VERTEX, "segments": [{"v0": 0.5, "v1": 0}]}, r"segments\[0\].v0"),
        ({**ONE_VERTEX, "segments": [{"v0": 0, "v1": 0, "vis": 1}]}, r"segments\[0\].vis"),
        ({"goals": [{"p0": [0, 0], "p1": [0, 1], "team": "Red"}]}, r"goals\[0\].team"),
        ({"planes": [{"normal": [1], "dist": 0}]}, r"planes\[0\].normal"),
        ({"joints": [{"d0": 0, "d1": 1}]}, r"joints\[0\].d1"),
        ({"ballPhysics": "disc0"}, "no discs"),
        ({"playerPhysics": {"radius": -1}}, "playerPhysics.radius"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_files_name_the_field(load, content, reason):
    with pytest.raises(ValueError, match=f"test.hbs: .*{reason}"):
        load(content)


SAMPLES = [pyjson5.decode(path.read_text()) for path in sorted(TRACES.glob("*.hbs"))]
extremes = st.sampled_from([0, -1, 1e-320, 1e308, -1e308, math.inf, -math.inf, math.nan, 10**400])
junk = st.sampled_from(
    [None, True, "", "-7", "1e999", "disc0", [], [3], {}, [[]], [1, 2], {"x": []}]
)


def places(node):
    for key in range(len(node)) if isinstance(node, list) else node:
        yield node, key
        if isinstance(node[key], (list, dict)):
            yield from places(node[key])


@settings(max_examples=2 * settings().max_examples)
@given(st.data())
def test_a_mangled_file_is_refused_or_plays_finitely(load, data):
    content = copy.deepcopy(data.draw(st.sampled_from(SAMPLES)))
    for _ in range(data.draw(st.integers(1, 3))):
        node, key = data.draw(st.sampled_from(list(places(content))))
        node[key] = copy.deepcopy(data.draw(extremes | extremes | junk))
    try:
        stadium = load(content)
    except ValueError as error:
        assert "test.hbs: " in str(error)  # noqa: PT017
    else:
        env = HaxballEnv(8, stadium=stadium, seed=0)
        play(env, 10)  # checks that observations are finite and within their bounds
        env.set_state(env.get_state())
