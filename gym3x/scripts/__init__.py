"""Programs that gym3 users run with `python -m`."""
