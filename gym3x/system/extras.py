"""Optional dependencies."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NoReturn


class MissingExtraError(ModuleNotFoundError):
    def stand_in(self, name: str) -> type:
        """A class that raises this when it is used, so that `import *` and `help` need no extra."""

        def refuse(*args: Any, **kwargs: Any) -> NoReturn:
            raise self

        return type(name, (), {"__new__": refuse, "__init_subclass__": refuse})


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Around an import: if it fails, say which extra provides the module."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f'{error}. It comes with gym3x\'s {extra!r} extra: run pip install "gym3x[{extra}]"',
            name=error.name,
        ) from None
