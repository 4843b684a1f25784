"""Matplotlib figures, without pyplot's global state."""

from pathlib import Path
from typing import Any

from gym3x.core.options import one_of
from gym3x.system.extras import needs_extra


def new_plot(path: Path, size: tuple[float, float] = (6.4, 4)) -> Any:
    """An empty figure, once it is clear that it can be saved at `path`."""
    with needs_extra("plot"):
        from matplotlib.figure import Figure
    figure = Figure(figsize=size, layout="constrained")
    one_of("plot format", path.suffix[1:].lower(), figure.canvas.get_supported_filetypes())
    if not path.parent.is_dir():
        raise FileNotFoundError(f"there is no folder {path.parent} for the plot")
    return figure
