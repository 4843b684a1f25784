"""Memory and kernel launches: on an NVIDIA GPU, or simulated on the CPU."""

import ctypes
import functools
import os
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from gym3x.compiling.jit import COMPILED
from gym3x.system.extras import needs_extra
from gym3x.types_np import Array

Launch = Callable[..., None]
"""`launch(threads, *numbers)`"""
DLPACK_CPU, DLPACK_CUDA = 1, 2
_THREADS_A_BLOCK = 128


def open_device(name: Any) -> "Device":
    """`name` is "cuda" or "cuda:N". `NUMBA_ENABLE_CUDASIM=1` asks for the simulation."""
    if not (found := re.fullmatch(r"cuda(?::(\d+))?", str(name))):
        raise ValueError(f'device must be "cpu", "cuda" or "cuda:N", not {name!r}')
    if not COMPILED:
        raise ValueError('NUMBA_DISABLE_JIT leaves nothing to run on a GPU; use device="cpu"')
    return Device() if os.environ.get("NUMBA_ENABLE_CUDASIM") == "1" else Gpu(int(found[1] or 0))


class Device:
    """The simulation: host memory, and the GPU's form of each kernel compiled for the CPU.

    Every other method is called inside `with device`, whose ends wait for all work on the device.
    """

    dlpack = DLPACK_CPU, 0
    name = "cpu"
    """What torch calls it."""

    def __init__(self) -> None:
        self._buffers: dict[int, Array] = {}

    @functools.cached_property
    def flags(self) -> int:
        """The address of two bytes: a kernel raised, and an action was bad."""
        return self.allocate(2)

    def __enter__(self) -> None:
        pass

    def __exit__(self, *error: object) -> None:
        pass

    def allocate(self, size: int) -> int:
        buffer = np.zeros(size + 256, np.uint8)
        self._buffers[address := buffer.ctypes.data + -buffer.ctypes.data % 256] = buffer
        return int(address)

    def free(self, address: int) -> None:
        """The one method that may be called at any time."""
        del self._buffers[address]

    def copy(self, target: int, source: int, size: int) -> None:
        """Between any two addresses, of the host or the device."""
        ctypes.memmove(target, source, size)

    def bind(self, function: Callable[..., None], arrays: Any, numbers: int, title: str) -> Launch:
        """Compile `function(thread, arrays, numbers)`. The arrays are `DeviceArray.layout`s."""
        from gym3x.compiling.gpu.simulating import for_cpu

        run = for_cpu(function, arrays, numbers, title)

        def launch(threads: int, *numbers: int) -> None:
            try:
                run(threads, arrays, numbers)
            except Exception:
                ctypes.memset(self.flags, 1, 1)

        return launch


class Gpu(Device):
    def __init__(self, index: int) -> None:
        with needs_extra("cuda"):
            import numba_cuda  # noqa: F401
            from cuda.bindings import driver
        self._driver, self.dlpack, self.name = driver, (DLPACK_CUDA, index), f"cuda:{index}"
        try:
            self._call("cuInit", 0)
            device = self._call("cuDeviceGet", index)
        except RuntimeError as error:
            raise RuntimeError(
                f'device="{self.name}" needs an NVIDIA GPU and its driver, and found none: {error}'
            ) from None
        names = driver.CUdevice_attribute
        major, minor = (
            self._call("cuDeviceGetAttribute", part, device)
            for part in (
                names.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
                names.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
            )
        )
        self._capability = major, minor
        self._context = self._call("cuDevicePrimaryCtxRetain", device)  # torch's and JAX's too

    def _call(self, name: str, *arguments: Any) -> Any:
        status, *result = getattr(self._driver, name)(*arguments)
        if status:
            kind = MemoryError if status.name.endswith("OUT_OF_MEMORY") else RuntimeError
            raise kind(f"{name} failed with {status.name}")
        return result[0] if result else None

    def __enter__(self) -> None:
        """Another stream may still be writing an action, or reading an array that was let go."""
        self._call("cuCtxPushCurrent", self._context)
        self._call("cuCtxSynchronize")

    def __exit__(self, *error: object) -> None:
        try:
            self._call("cuStreamSynchronize", 0)
        finally:
            self._call("cuCtxPopCurrent")

    def allocate(self, size: int) -> int:
        address = int(self._call("cuMemAlloc", size))
        self._call("cuMemsetD8", address, 0, size)
        return address

    def free(self, address: int) -> None:
        with self:
            self._call("cuMemFree", address)

    def copy(self, target: int, source: int, size: int) -> None:
        self._call("cuMemcpy", target, source, size)

    def bind(self, function: Callable[..., None], arrays: Any, numbers: int, title: str) -> Launch:
        from gym3x.compiling.gpu.cuda import for_cuda, words_of

        program = for_cuda(function, arrays, numbers, title, self._capability)
        if (key := (self.name, program.cubin)) not in _loaded:
            module = self._call("cuModuleLoadData", program.cubin)
            _loaded[key] = self._call("cuModuleGetFunction", module, program.entry.encode())
        entry, words = _loaded[key], np.array(words_of((self.flags, 0, arrays, (0,) * numbers)))
        pointers = words.ctypes.data + words.itemsize * np.arange(len(words))
        parameters = pointers.ctypes.data

        def launch(threads: int, *numbers: int, _kept_alive: Array = pointers) -> None:
            if threads:
                words[1], words[-len(numbers) :] = threads, numbers
                shape = -(-threads // _THREADS_A_BLOCK), 1, 1, _THREADS_A_BLOCK, 1, 1
                self._call("cuLaunchKernel", entry, *shape, 0, 0, parameters, 0)

        return launch


_loaded: dict[tuple[str, bytes], Any] = {}
