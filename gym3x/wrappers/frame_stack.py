"""The last few observations at once."""

import dataclasses
from typing import Any

import numpy as np

from gym3x.core.checkpoints import Part
from gym3x.core.endings import Endings
from gym3x.core.env import Step
from gym3x.core.options import whole_number
from gym3x.core.stateful import StatefulWrapper
from gym3x.system.buffers import OutputArrays
from gym3x.types import TensorType, Tree
from gym3x.types_np import Array
from gym3x.wrappers.base.parts import Parts, is_picture, kernel_input, rearranged
from gym3x.wrappers.channel_first import find_channel_axis


class FrameStackWrapper(StatefulWrapper):
    """Shows the last `n` observations, oldest first. An episode starts with `n` of its first.

    Pictures, which have three axes, are joined along their channels. Others gain a first axis.

    Args:
        channel_axis: 0 for (C, H, W) pictures, or -1 for (H, W, C). It is needed only where the
            shape could be either.

    >>> import gym3x
    >>> FrameStackWrapper(gym3x.make("timing"), 4).ob_space
    <TensorType: D256[64,64,12]>
    """

    keeps_additions = gives_arrays_away = True

    def __init__(self, env: Any, n: int, channel_axis: int | None = None) -> None:
        super().__init__(env)
        n = whole_number("n", n, least=1)
        if channel_axis not in (None, 0, 2, -1, -3):
            raise ValueError(f"channel_axis must be 0 for (C, H, W) or -1, not {channel_axis!r}")

        def build(space: TensorType) -> _Stack:
            if space.ndim == 3 and channel_axis is None:
                remedy = "pass channel_axis=-1 for (H, W, C), or channel_axis=0 for (C, H, W)"
                return _Stack(space, n, self.num, find_channel_axis(self, space, remedy))
            return _Stack(space, n, self.num, (channel_axis or 0) % 3)

        self._stacks = Parts(self.ob_space, build)
        self.ob_space = self._stacks.space
        self.clear_slots(np.arange(self.num))

    def after_step(self, rew: Array, ob: Tree, first: Array) -> None:
        self._stacks.map(_Stack.advance, ob)

    def clear_slots(self, slots: Array) -> None:
        self._stacks.map(lambda stack, frames: stack.fill(slots, frames), self.peek()[1])

    def observe(self) -> Step:
        rew, ob, first = super().observe()
        return rew, self._stacks.map(lambda stack, _: stack.copy(), ob), first

    def change_endings(self, endings: Endings) -> Endings:
        def final(stack: _Stack, frames: Array) -> Array:
            before = stack.before[endings.slots]
            return stack.push(before, frames, np.empty_like(before))

        return dataclasses.replace(endings, final_ob=self._stacks.map(final, endings.final_ob))


class _Stack(Part):
    """One tensor's frames, seen as [slots, places, n frames, one frame's run of values]."""

    not_saved = ("space", "_run", "_layout", "_is_four_greys", "_outputs")

    def __init__(self, space: TensorType, n: int, num: int, axis: int) -> None:
        if space.ndim == 3:
            self.space = rearranged(space, lambda frame: np.concatenate([frame] * n, axis))
        else:
            axis = 0
            self.space = rearranged(space, lambda frame: np.stack([frame] * n))
        self._run = space.shape[2] if axis else space.size
        self._layout = (space.shape[0] * space.shape[1] if axis else 1, n, self._run)
        self._is_four_greys = is_picture(space) and (axis, n, self._run) == (2, 4, 1)
        self.now, self.before = np.zeros((2, num, *self.space.shape), space.eltype.dtype)
        self._outputs = OutputArrays(self.now.shape, self.now.dtype)

    def copy(self) -> Array:
        np.copyto(out := self._outputs.new(), self.now)
        return out

    def advance(self, frames: Array) -> None:
        self.now, self.before = self.push(self.now, frames, self.before), self.now

    def push(self, old: Array, frames: Array, new: Array) -> Array:
        if self._is_four_greys:
            from gym3x.wrappers.base.picture_kernels import push_grey  # Numba loads on first use

            pixels = kernel_input(frames, (*new.shape[:3], 1)).ravel()
            push_grey(old.ravel().view(np.uint32), pixels, new.ravel().view(np.uint32))
            return new
        # One flat shift moves every frame back a place; what it spills is overwritten next.
        new.ravel()[: new.size - self._run] = old.ravel()[self._run :]
        newest = new.reshape(len(new), *self._layout)[:, :, -1]
        frames = frames.reshape(newest.shape)
        if self._run <= 4:  # NumPy is slow to copy many very short runs
            for channel in range(self._run):
                newest[..., channel] = frames[..., channel]
        else:
            newest[...] = frames
        return new

    def fill(self, slots: Array, frames: Array) -> None:
        places, _, run = self._layout
        chosen = frames[slots].reshape(len(slots), places, 1, run)
        self.now.reshape(len(self.now), *self._layout)[slots] = chosen
