"""The protocol, and the checks that every env shares. Needs NumPy alone."""
