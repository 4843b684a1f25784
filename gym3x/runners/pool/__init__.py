"""Envs in worker processes, which share their arrays through memory."""
