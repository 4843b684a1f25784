"""Apart, so that the commands can know it without loading a display."""


class NoWindowError(RuntimeError):
    """No desktop window can open here."""
