"""What the commands share: reading an env's name and options, and showing errors."""

import ast
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any

import typer
from rich.console import Console
from rich.progress import Progress

from gym3x.registry import ANY_FUNCTION
from gym3x.runners.failures import SubprocError
from gym3x.viewing.displays.errors import NoWindowError

TAKES_ENV_OPTIONS = {"allow_extra_args": True, "ignore_unknown_options": True}
Name = Annotated[str, typer.Argument(help=f"A name from `gym3x list`, {ANY_FUNCTION}.")]
Seed = Annotated[int | None, typer.Option(help="For the env and for random actions.")]
_BAD_INPUT = (
    ValueError,
    TypeError,
    OSError,
    ImportError,
    AttributeError,
    NotImplementedError,
    NoWindowError,
)


@contextmanager
def plain_errors() -> Iterator[None]:
    """Show bad input as one line. A failure in the user's own code keeps its traceback."""
    sys.path.append(os.getcwd())  # so that a module in the working directory is found
    try:
        yield
    except _BAD_INPUT as error:
        trace: Any = error.__traceback__
        while trace.tb_next:
            trace = trace.tb_next
        module = trace.tb_frame.f_globals["__name__"]
        is_ours = module.startswith(("gym3x.", "importlib", "pathlib", "posixpath"))
        if isinstance(error, SubprocError) or not (is_ours or type(error) is ModuleNotFoundError):
            raise
        print(f"gym3x: {error}", file=sys.stderr)
        raise SystemExit(2) from None


def progress_bar() -> Progress:
    """On stderr, and redrawn only when told, so that no thread disturbs a timing."""
    errors = Console(stderr=True)
    return Progress(
        console=errors, transient=True, auto_refresh=False, disable=not errors.is_terminal
    )


def env_options(words: list[str]) -> dict[str, Any]:
    """`--some-name value` and `--some-name=value` as keyword arguments."""
    return {key.replace("-", "_"): _typed(value) for key, value in option_pairs(words)}


def option_pairs(words: list[str]) -> Iterator[tuple[str, str]]:
    rest = iter(words)
    for word in rest:
        flag, has_value, value = word.partition("=")
        if not has_value:
            value = next(rest, "--")
        if not flag.startswith("--") or value.startswith("--"):
            raise ValueError(f"expected --OPTION value, but found {word!r} alone")
        yield flag[2:], value


def _typed(word: str) -> Any:
    """A Python literal, such as 3, 0.5, true or 2,0,0; anything else stays text."""
    try:
        return ast.literal_eval(word.title() if word in ("true", "false") else word)
    except (ValueError, SyntaxError):
        return word


def whole_numbers(name: str, words: str) -> list[int]:
    try:
        return [int(word) for word in words.strip(", ").split(",")]
    except ValueError:
        raise ValueError(f"{name} takes whole numbers such as 1,2,8, not {words!r}") from None
