"""A stack in mid-run as plain data: one `Piece` for each layer, which holds its `get_progress`."""

from __future__ import annotations

import io
import pickle
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypedDict, TypeVar

if TYPE_CHECKING:
    from gym3x.core.env import Env

Progress = dict[str, Any]
_Self = TypeVar("_Self")


class Resumable:
    """Something whose attributes can be saved, and put into another that was built the same way."""

    not_saved: tuple[str, ...] = ()
    """Attributes that checkpoints leave out. A class's list adds to those of its bases."""
    must_match: tuple[str, ...] = ()
    """Attributes, of plain values, that must be the same in the env that loads a checkpoint."""

    def get_progress(self) -> Progress:
        left_out = _declared(self, "not_saved") + _declared(self, "must_match")
        return {name: _saved(value) for name, value in vars(self).items() if name not in left_out}

    def set_progress(self, progress: Progress) -> None:
        own = vars(self)
        for name in Resumable.get_progress(self).keys() - progress.keys():
            del own[name]
        for name, value in progress.items():
            own[name] = _restored(own.get(name), value)


class Part(Resumable):
    """A layer's helper. It is saved as its attributes, so that no checkpoint names its class."""


def _declared(layer: Resumable, listing: str) -> list[str]:
    return [name for base in type(layer).__mro__ for name in vars(base).get(listing, ())]


def _are_parts(value: Any) -> bool:
    return type(value) is list and bool(value) and isinstance(value[0], Part)


def _saved(value: Any) -> Any:
    if _are_parts(value):
        return [part.get_progress() for part in value]
    return value.get_progress() if isinstance(value, Part) else value


def _restored(own: Any, saved: Any) -> Any:
    if _are_parts(own):
        for part, progress in zip(own, saved, strict=True):
            part.set_progress(progress)
    elif isinstance(own, Part):
        own.set_progress(saved)
    else:
        return saved
    return own


class Piece(TypedDict):
    kind: str
    num: int
    setup: dict[str, Any]
    seeds: list[int]
    progress: bytes
    inside: list[Piece]


def piece_of(env: Env, stack: Sequence[Env], inside: Sequence[Piece] = ()) -> Piece:
    """`stack` is `env` and the layers inside it. References to those are kept as references."""
    try:
        progress = pickled(env.get_progress(), stack)
    except Exception as error:
        raise TypeError(
            f"{env!r} cannot be saved: {error}. An env of your own can define get_state and "
            "set_state, or list in not_saved the attributes that do not change"
        ) from error
    return Piece(
        kind=type(env).__name__,
        num=env.num,
        setup=_setup(env),
        seeds=env.get_seeds().tolist(),
        progress=progress,
        inside=list(inside),
    )


def load_piece(env: Env, stack: Sequence[Env], pieces: list[Piece], commit: bool) -> None:
    piece = fitting_piece(env, pieces)
    progress = unpickled(piece["progress"], stack)
    if commit:
        env.set_progress(progress)
        env._world_seeds[: len(piece["seeds"])] = piece["seeds"]
    elif "states" in progress and not piece["inside"]:
        env.check_state(progress["states"])


def fitting_piece(env: Env, pieces: list[Piece]) -> Piece:
    """The one piece that `env` must have saved, or `ValueError`."""
    found = [(piece["kind"], piece["num"]) for piece in pieces]
    if found != [(type(env).__name__, env.num)]:
        raise misfit(pieces, env)
    for name, own in _setup(env).items():
        if (saved := pieces[0]["setup"].get(name)) != own:
            raise ValueError(
                f"the checkpoint is from another stack: its {type(env).__name__} has "
                f"{name.lstrip('_')} {saved}, but this one has {own}"
            )
    return pieces[0]


def misfit(pieces: list[Piece], env: Env) -> ValueError:
    kinds = " and ".join(dict.fromkeys(piece["kind"] for piece in pieces))
    return ValueError(
        f"the checkpoint is from another stack: it has {sum(p['num'] for p in pieces)} slots of "
        f"{kinds} where this has {env!r}"
    )


def _setup(env: Env) -> dict[str, Any]:
    spaces = {"ob_space": str(env.ob_space), "ac_space": str(env.ac_space)}
    return spaces | {name: getattr(env, name) for name in _declared(env, "must_match")}


def pickled(value: Any, stack: Sequence[Env] = ()) -> bytes:
    import cloudpickle

    depths = {id(layer): depth for depth, layer in enumerate(stack)}

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def persistent_id(self, thing: Any) -> int | None:
            return depths.get(id(thing))

        def reducer_override(self, thing: Any) -> Any:
            # Gymnasium's EzPickle keeps only the constructor's arguments, which would lose the run.
            if any(base.__name__ == "EzPickle" for base in type(thing).__mro__):
                return object.__new__, (type(thing),), vars(thing), None, None, _set_attributes
            return super().reducer_override(thing)

    Pickler(file := io.BytesIO(), protocol=5).dump(value)
    return file.getvalue()


def unpickled(data: bytes, stack: Sequence[Env] = ()) -> Any:
    class Unpickler(pickle.Unpickler):
        def persistent_load(self, depth: int) -> Env:
            return stack[depth]

    return Unpickler(io.BytesIO(data)).load()


def _set_attributes(thing: Any, attributes: dict[str, Any]) -> None:
    vars(thing).update(attributes)


class Rebuilt:
    """For an env with threads, addresses or files: a copy is made anew, then given a checkpoint."""

    not_saved: tuple[str, ...] = ("_arguments",)
    _arguments: tuple[tuple[Any, ...], dict[str, Any]]

    def __new__(cls: type[_Self], *args: Any, **kwargs: Any) -> _Self:
        self: Any = object.__new__(cls)
        self._arguments = args, kwargs
        return self  # type: ignore[no-any-return]

    def __reduce__(self: Any) -> tuple[Any, ...]:
        return _rebuild, (type(self), *self._arguments), (self._save(), self._world_seeds)

    def __setstate__(self: Any, state: tuple[list[Piece], Any]) -> None:
        pieces, self._world_seeds = state  # the very array, which a bot that is copied too may hold
        self._load(pieces, commit=True)


def _rebuild(cls: type, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    return cls(*args, **kwargs)
