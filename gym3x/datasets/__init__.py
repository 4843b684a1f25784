"""Whole batches of play in a few large files, for offline learning and cloning."""
