"""Videos and trajectories."""
