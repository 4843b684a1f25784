"""Envs that run other envs: side by side, on threads or in processes."""
