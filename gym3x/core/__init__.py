"""The protocol, and the checks and helpers that every env shares. Needs NumPy alone."""
