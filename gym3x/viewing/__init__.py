"""Watch, play and record any env."""
