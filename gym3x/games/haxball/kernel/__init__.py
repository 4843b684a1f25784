"""The compiled game, and the tables that it plays from."""
