"""Optional dependencies."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Around an import: if it fails, say which extra provides the module."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f'{error}. It comes with gym3x\'s {extra!r} extra: run pip install "gym3x[{extra}]"',
            name=error.name,
        ) from None
