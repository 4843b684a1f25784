"""Torch tensors in and out."""

import sys
from typing import Any

import numpy as np

from gym3x.core.endings import Endings
from gym3x.core.env import Step
from gym3x.core.wrapper import Wrapper
from gym3x.system.extras import needs_extra
from gym3x.types import Tree, multimap
from gym3x.types_np import Array


class TorchWrapper(Wrapper):
    """Gives steps and endings as tensors on `device`, and takes actions from any device.

    Other wrappers want arrays, so this goes outermost. Infos are left as they are. The default
    device is the env's own, which copies nothing. From the CPU to a GPU, it uses pinned memory.
    """

    keeps_additions = works_on_gpu = True
    not_saved = ("device", "_is_local")

    def __init__(self, env: Any, device: Any = None) -> None:
        with needs_extra("torch"):
            import torch
        super().__init__(env)
        if device is None:
            device = torch.from_dlpack(self._inner.observe()[0]).device if self.on_gpu else "cpu"
        self.device = torch.device(device)
        torch.empty(0, device=self.device)  # a device that is not there should fail now
        self._is_local = self.device.type == "cpu"

    @property
    def _torch(self) -> Any:
        return sys.modules["torch"]  # not an attribute, since a module cannot be pickled

    def _tensor(self, array: Array) -> Any:
        if self.on_gpu and not isinstance(array, np.ndarray):
            return self._torch.from_dlpack(array).to(self.device)
        is_shareable = array.flags.writeable and array.flags.c_contiguous
        tensor = self._torch.from_numpy(array if is_shareable else array.copy())
        if self.device.type == "cuda":
            return tensor.pin_memory().to(self.device, non_blocking=True)
        return tensor if self._is_local else tensor.to(self.device)

    def _action(self, value: Any) -> Any:
        if self.on_gpu and isinstance(value, self._torch.Tensor) and value.is_cuda:
            is_half = value.is_floating_point() and value.element_size() < 4
            return value.float() if is_half else value
        return self._array(value)

    def _array(self, value: Any) -> Any:
        if not isinstance(value, self._torch.Tensor):
            return value
        return (value.float() if value.dtype is self._torch.bfloat16 else value).numpy(force=True)

    def observe(self) -> Step:
        rew, ob, first = self._inner.observe()
        return self._tensor(rew), multimap(self._tensor, ob), self._tensor(first)

    def act(self, ac: Tree) -> None:
        super().act(multimap(self._action, ac))

    def get_endings(self) -> Endings:
        fields = dict(vars(self._inner.get_endings()))
        infos = {name: fields.pop(name) for name in ("final_info", "first_info")}
        return Endings(**multimap(self._tensor, fields), **infos)

    def act_except(self, ac: Tree, slots: Any) -> None:
        super().act_except(multimap(self._action, ac), self._array(slots))

    def restart(self, slots: Any = None, seed: int | None = None) -> None:
        super().restart(self._array(slots), seed)
