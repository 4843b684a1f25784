"""Compiled passes for the picture wrappers. Arrays have a row for each slot."""

import functools

import numpy as np

from gym3x.compiling.jit import inlined
from gym3x.compiling.memory import array_at
from gym3x.compiling.pixels import NARROW, weigh
from gym3x.kit.passes import Pass, compiled_pass
from gym3x.types_np import Array


@compiled_pass
def to_grey(slot: int, pictures: Array, greys: Array) -> None:
    """The weights and the rounding down are Gymnasium's."""
    rgb, grey = pictures[slot], greys[slot]
    for start in range(0, len(grey), NARROW):
        stop = min(start + NARROW, len(grey))
        # Where the true sum is a whole number, Gymnasium's floats may fall just short of it.
        if stop - start < NARROW or weigh(grey, start, rgb, 3 * start):
            _grey_in_floats(rgb[3 * start :], grey[start:stop])


@inlined
def _grey_in_floats(rgb: Array, grey: Array) -> None:
    for pixel in range(len(grey)):
        red, green, blue = rgb[3 * pixel], rgb[3 * pixel + 1], rgb[3 * pixel + 2]
        grey[pixel] = np.int32(red * 0.2125 + green * 0.7154 + blue * 0.0721)


@functools.cache
def to_planes(channels: int) -> Pass:
    """From [slots, pixels * channels] to [slots, channels * pixels].

    Each count of channels is compiled apart, since only a constant stride is vectorised.
    """

    @compiled_pass
    def to_planes(slot: int, pictures: Array, out: Array) -> None:
        pixels = out.shape[1] // channels
        for channel in range(channels):
            picture, plane = pictures[slot, channel:], out[slot, channel * pixels :]
            for pixel in range(pixels):
                plane[pixel] = picture[channels * pixel]

    return to_planes


@compiled_pass
def resize(
    slot: int,
    pictures: Array,
    taps: tuple[Array, Array, Array, Array],
    scratch: Array,
    out: Array,
) -> None:
    """Pictures are [slots, height, width * channels]. Output i is the weighted sum over its taps
    `[tap, i]`: down first, on whole rows, and then across."""
    rows, row_weights, columns, column_weights = taps
    line, mixed = scratch[slot, 0], scratch[slot, 1]
    for y in range(out.shape[1]):
        line[:] = 0
        for tap in range(len(rows)):
            source, weight = pictures[slot, rows[tap, y]], row_weights[tap, y]
            for x in range(len(source)):
                line[x] += weight * np.float32(source[x])
        mixed[:] = 0.5  # rounds to the nearest
        for tap in range(len(columns)):
            for x in range(out.shape[2]):
                mixed[x] += column_weights[tap, x] * line[columns[tap, x]]
        for x in range(out.shape[2]):
            out[slot, y, x] = np.int32(mixed[x])


@compiled_pass
def halve(slot: int, pictures: Array, channels: int, out: Array) -> None:
    """`resize` to half the height and width, for 1, 3 or 4 channels."""
    for row in range(out.shape[1]):
        upper, lower = pictures[slot, 2 * row], pictures[slot, 2 * row + 1]
        if channels == 1:  # only a constant stride is vectorised
            _halve_line(upper, lower, 1, out[slot, row])
        elif channels == 3:
            _halve_line(upper, lower, 3, out[slot, row])
        else:
            _halve_line(upper, lower, 4, out[slot, row])


@inlined
def _halve_line(upper: Array, lower: Array, channels: int, out: Array) -> None:
    for pixel in range(len(out) // channels):
        for channel in range(channels):
            left = np.uint64(2 * channels * pixel + channel)
            right = left + np.uint64(channels)
            total = np.uint16(upper[left]) + upper[right] + lower[left] + lower[right]
            out[np.uint64(channels * pixel + channel)] = (total + 2) >> 2


@compiled_pass
def push_frame(slot: int, stacks: Array, frames: Array, run: int, out: Array) -> None:
    """Add a frame to a stack in place, and copy that to `out`.

    All are bytes. A stack holds `run` of them from each frame in turn, oldest first.
    """
    stack, frame, shown = stacks[slot], frames[slot], out[slot]
    if run == 1 and len(stack) == 4 * len(frame):  # each pixel's greys are one little-endian word
        words = array_at(stack.ctypes.data, len(frame), np.uint32)
        shown_words = array_at(shown.ctypes.data, len(frame), np.uint32)
        for pixel in range(len(frame)):
            words[pixel] = shown_words[pixel] = words[pixel] >> 8 | np.uint32(frame[pixel]) << 24
        return
    _copy(stack[run:], shown)  # what spills into the newest frame's places is overwritten next
    stride = len(stack) // len(frame) * run
    newest = shown[stride - run :]
    if run == len(frame):
        _copy(frame, newest)
    else:
        for byte in range(run):
            for place in range(len(frame) // run):
                newest[np.uint64(place * stride + byte)] = frame[np.uint64(place * run + byte)]
    _copy(shown, stack)


@inlined
def _copy(source: Array, target: Array) -> None:
    for index in range(len(source)):
        target[index] = source[index]
