"""Envs with known answers."""
