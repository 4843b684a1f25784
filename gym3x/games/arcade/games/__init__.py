"""One module a game. Each defines `GAME`."""
