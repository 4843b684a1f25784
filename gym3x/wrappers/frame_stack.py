"""The last few observations at once."""

import dataclasses
from typing import Any

import numpy as np

from gym3x.core.checkpoints import Part, Progress
from gym3x.core.endings import Endings
from gym3x.core.env import Step
from gym3x.core.options import whole_number
from gym3x.core.slots import NO_SLOTS
from gym3x.core.stateful import StatefulWrapper
from gym3x.system.buffers import OutputArrays
from gym3x.system.latest_crew import is_large, pays_to_compile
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
        ended = first.nonzero()[0]
        self._stacks.map(lambda stack, frames: stack.advance(frames, ended), ob)

    def clear_slots(self, slots: Array) -> None:
        self._stacks.map(lambda stack, frames: stack.fill(slots, frames), self.peek()[1])

    def observe(self) -> Step:
        rew, ob, first = super().observe()
        return rew, self._stacks.map(lambda stack, _: stack.show(), ob), first

    def change_endings(self, endings: Endings) -> Endings:
        def final(stack: _Stack, frames: Array) -> Array:
            before = stack.before_ending[stack.ended.searchsorted(endings.slots)]
            return stack.push(before, frames, np.empty_like(before))

        return dataclasses.replace(endings, final_ob=self._stacks.map(final, endings.final_ob))


class _Stack(Part):
    """One tensor's frames, seen as [slots, places, n frames, one frame's run of values]."""

    not_saved = ("space", "_run", "_layout", "_is_four_greys", "_outputs", "_unseen")

    def __init__(self, space: TensorType, n: int, num: int, axis: int) -> None:
        if space.ndim == 3:
            self.space = rearranged(space, lambda frame: np.concatenate([frame] * n, axis))
        else:
            axis = 0
            self.space = rearranged(space, lambda frame: np.stack([frame] * n))
        self._run = space.shape[2] if axis else space.size
        self._layout = (space.shape[0] * space.shape[1] if axis else 1, n, self._run)
        self._is_four_greys = is_picture(space) and (axis, n, self._run) == (2, 4, 1)
        self.now = np.zeros((num, *self.space.shape), space.eltype.dtype)
        # The slots that the last step ended, and their stacks before it.
        self.ended, self.before_ending = NO_SLOTS, self.now[NO_SLOTS]
        self._outputs = OutputArrays(self.now.shape, self.now.dtype)
        self._unseen: Array | None = None  # a copy of `now`, until it is handed out

    def set_progress(self, progress: Progress) -> None:
        super().set_progress(progress)
        self._unseen = None

    def show(self) -> Array:
        out, self._unseen = self._unseen, None
        if out is None:
            np.copyto(out := self._outputs.new(), self.now)
        return out

    def advance(self, frames: Array, ended: Array) -> None:
        self.ended, self.before_ending = ended, self.now.take(ended, axis=0)
        self._unseen = out = self._outputs.new()
        # NumPy is so slow at four greys that they are worth a compile in any stack.
        if pays_to_compile(out) or (self._is_four_greys and is_large(out)):
            from gym3x.wrappers.base.picture_kernels import push_frame  # Numba loads on first use

            count, (places, _, run) = len(out), self._layout
            rows = np.asarray(frames, out.dtype).reshape(count, places * run)
            new = kernel_input(rows, rows.shape, out.dtype).view(np.uint8)
            stacks, shown = (part.reshape(count, -1).view(np.uint8) for part in (self.now, out))
            push_frame(count, stacks, new, run * out.itemsize, shown)
        else:
            np.copyto(self.now, self.push(self.now, frames, out))

    def push(self, old: Array, frames: Array, new: Array) -> Array:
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
        if run == 1 < places:  # NumPy is slow to spread single values
            chosen = chosen.repeat(self._layout[1], axis=2)
        for stacks in (self.now, self._unseen):
            if stacks is not None:
                stacks.reshape(len(stacks), *self._layout)[slots] = chosen
