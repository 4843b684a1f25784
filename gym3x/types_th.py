"""Make, join and split trees of torch tensors, as `types_np` does for arrays."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from gym3x import types_np
from gym3x.system.extras import needs_extra
from gym3x.types import TensorType, Tree, ValType, multimap
from gym3x.types_np import split

with needs_extra("torch"):
    import torch

__all__ = ["concat", "dtype", "sample", "split", "stack", "zeros"]


def concat(xs: Sequence[Tree], dim: int = 0) -> Tree:
    """Join trees along an existing dimension."""
    return multimap(lambda *tensors: torch.cat(tensors, dim=dim), *xs)


def stack(xs: Sequence[Tree], dim: int = 0) -> Tree:
    """Join trees along a new dimension."""
    return multimap(lambda *tensors: torch.stack(tensors, dim=dim), *xs)


def dtype(tt: TensorType) -> Any:
    """The dtype of this space's tensors."""
    return getattr(torch, tt.eltype.dtype_name)


def zeros(vt: ValType, bshape: tuple[int, ...]) -> Tree:
    """A tree of zeros with the leading dimensions `bshape`."""
    return multimap(lambda tt: torch.zeros((*bshape, *tt.shape), dtype=dtype(tt)), vt)


def sample(vt: ValType, bshape: tuple[int, ...]) -> Tree:
    """A random tree, distributed as in `types_np.sample` and fixed by `torch.manual_seed`."""
    rng = np.random.default_rng(int(torch.randint(2**62, ())))
    return multimap(torch.from_numpy, types_np.sample(vt, tuple(bshape), rng))
