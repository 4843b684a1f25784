"""Apply a change to some tensors of an observation, leaving the others as they are."""

from collections.abc import Callable, Iterator
from typing import Any, Generic, Protocol, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from gym3x.core.checkpoints import Part, Progress
from gym3x.types import DictType, TensorType, Tree, TupleType, ValType
from gym3x.types_np import Array
from gym3x.wrappers.base.simple import ObservationWrapper

LEFT_ALONE = ("action_mask", "alive")
"""Keys of a dict observation that must always describe the present step, unchanged."""


class HasSpace(Protocol):
    """What a wrapper holds for one tensor."""

    @property
    def space(self) -> TensorType: ...


P = TypeVar("P", bound=HasSpace)


class Parts(Part, Generic[P]):
    """One object from `build` for each tensor of a space, except where it returns None."""

    def __init__(self, space: ValType, build: Callable[[TensorType], P | None]) -> None:
        self._parts: dict[tuple[Any, ...], P] = {}
        self.space = self._visit(space, build, ())
        """The space with each part's own in place."""
        self._whole = self._parts.get(())

    def _visit(
        self, space: ValType, build: Callable[[TensorType], P | None], path: tuple[Any, ...]
    ) -> ValType:
        if isinstance(space, DictType):
            changed = {
                key: part if key in LEFT_ALONE else self._visit(part, build, (*path, key))
                for key, part in space.items()
            }
            return TupleType(*changed.values()) if type(space) is TupleType else DictType(changed)
        assert isinstance(space, TensorType)
        if (built := build(space)) is None:
            return space
        self._parts[path] = built
        return built.space

    def get_progress(self) -> Progress:
        return {name: part.get_progress() for name, part in self._with_progress().items()}

    def set_progress(self, progress: Progress) -> None:
        for name, part in self._with_progress().items():
            part.set_progress(progress[name])

    def _with_progress(self) -> dict[str, Any]:
        return {name: part for name, part in self.items() if isinstance(part, Part)}

    def __len__(self) -> int:
        return len(self._parts)

    def items(self) -> Iterator[tuple[str, P]]:
        """Each part with its path, such as "ob/rgb"."""
        return (("/".join(map(str, ("ob", *path))), part) for path, part in self._parts.items())

    def map(
        self, change: Callable[[P, Array], Any], tree: Tree, path: tuple[Any, ...] = ()
    ) -> Tree:
        """A new tree, with `change(part, array)` in place of each array that has a part."""
        if self._whole is not None:
            return change(self._whole, tree)
        if isinstance(tree, dict):
            return {key: self.map(change, value, (*path, key)) for key, value in tree.items()}
        return change(self._parts[path], tree) if path in self._parts else tree


class Change(HasSpace, Protocol):
    def __call__(self, batch: Array, /) -> Array: ...


class PartsWrapper(ObservationWrapper):
    """Changes each tensor that `build` has a change for. `needs` says which, for the error."""

    gives_arrays_away = True

    def __init__(self, env: Any, build: Callable[[TensorType], Change | None], needs: str) -> None:
        super().__init__(env)
        self._changes = Parts(self.ob_space, build)
        if not self._changes:
            raise ValueError(f"{type(self).__name__} needs {needs}, but sees {self.ob_space}")
        self.ob_space = self._changes.space

    def observation(self, ob: Tree) -> Tree:
        return self._changes.map(lambda change, batch: change(batch), ob)


def rearranged(space: TensorType, arrange: Callable[[Array], Array]) -> TensorType:
    """The space of `arrange(value)`, for a function that only moves or repeats elements."""
    eltype: Any = space.eltype
    arguments = [
        arrange(np.broadcast_to(value, space.shape)) if isinstance(value, np.ndarray) else value
        for value in eltype._arguments()
    ]
    return TensorType(type(eltype)(*arguments), arrange(np.empty(space.shape, bool)).shape)


def is_picture(space: TensorType) -> bool:
    return space.ndim == 3 and space.eltype.dtype == np.uint8


def kernel_input(batch: Array, shape: tuple[int, ...], dtype: DTypeLike = np.uint8) -> Array:
    """A batch in the one form that kernels are compiled for. They do no bounds checks."""
    if batch.shape != shape or batch.dtype != dtype:
        raise ValueError(f"expected {np.dtype(dtype)} {shape}, not {batch.dtype} {batch.shape}")
    view = np.ascontiguousarray(batch).view()
    view.flags.writeable = False
    return view
