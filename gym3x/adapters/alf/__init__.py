"""ALF's TimeStep interface."""
