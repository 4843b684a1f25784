"""A state's checksum, and fields copied across the edges of blocks and chunks."""

import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.helpers import assert_same, play

import gym3x
from gym3x import types_np
from gym3x.kit.states import StateFormat

rich_in_zeros = st.lists(st.binary(min_size=1, max_size=9) | st.just(bytes(21)), min_size=1)


@given(rich_in_zeros.map(b"".join), st.data())
def test_the_checksum_is_zlibs_and_any_flipped_bit_is_caught(body, data):
    toy = StateFormat("toy", 1, {}, np.dtype([("body", "u1", (len(body),))]), 1)
    whole = toy.encode(np.frombuffer(body + body[::-1], toy.dtype))
    for state, expected in zip(whole, (body, body[::-1])):
        assert state.endswith(expected + zlib.crc32(state[:-4]).to_bytes(4, "little"))
    assert toy.records_in(*toy.checked(whole, 2, slice(None))).tobytes() == body + body[::-1]
    damaged = bytearray(whole[1])
    damaged[data.draw(st.integers(0, len(damaged) - 1))] ^= 1 << data.draw(st.integers(0, 7))
    with pytest.raises(ValueError, match="the state for slot 1 is"):
        toy.checked([whole[0], damaged], 2, slice(None))


@pytest.mark.parametrize("odd", [None, "text", 7, np.zeros(3), [b""]], ids=repr)
@pytest.mark.parametrize("slots", [[2], [3], [2, 3]], ids=str)
def test_what_is_no_state_is_named(odd, slots):
    env = gym3x.make("haxball", 4)
    given = [odd if slot in slots else state for slot, state in enumerate(env.get_state())]
    with pytest.raises(ValueError, match=f"slot {slots[0]} is {type(odd).__name__}, not bytes"):
        env.set_state(given)


@pytest.mark.parametrize(("name", "group"), [("haxball", 2), ("arena", 6), ("arcade/bossfight", 1)])
def test_states_do_not_depend_on_where_blocks_and_chunks_end(monkeypatch, name, group):
    env = gym3x.make(name, 75 * group, seed=0)
    play(env, 12)
    saved = env.get_state()
    other, alone = gym3x.make(name, 75 * group, seed=1), gym3x.make(name, group)
    monkeypatch.setattr(other._savers[0]._format, "chunk", 7)
    other.set_state(saved[::-1])
    assert other.get_state() == saved[::-1]
    alone.set_state(saved[-group:])
    assert alone.get_state() == saved[-group:]
    assert_same(
        alone.observe(), tuple(types_np.take(part, slice(group)) for part in other.observe())
    )
