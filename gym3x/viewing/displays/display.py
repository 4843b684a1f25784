"""What the desktop window and the web page have in common."""

from collections import deque

from gym3x.viewing.model.show import Show

_MOST_CLICKS = 64  # kept while the env's loop is away


class Display:
    """Shows a `Show`, changes its settings as it is told, and gathers keys for a game.

    This base class is the display that nobody sees.
    """

    url: str | None = None

    def __init__(self, show: Show) -> None:
        self.show, self.is_open = show, True
        self._clicks: deque[str] = deque(maxlen=_MOST_CLICKS)

    @property
    def is_watched(self) -> bool:
        """Whether anybody can see it now."""
        return False

    @property
    def holds_loop(self) -> bool:
        """Whether somebody watches, or has only just left and may be back."""
        return self.is_watched

    def refresh(self) -> None:
        """The show has changed."""

    def poll(self) -> tuple[list[str], set[str]]:
        """The keys that went down since the last poll, in order, and those that are down now."""
        held = self._held_keys()
        clicked = [self._clicks.popleft() for _ in range(len(self._clicks))]
        if self.show.is_dismissed:
            self.close()
        return clicked, held

    def _held_keys(self) -> set[str]:
        return set()

    def close(self) -> None:
        self.is_open = False
