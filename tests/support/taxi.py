"""Gymnasium's Taxi, which is v3 or v4 by its version."""

import gymnasium

TAXI = max(name for name in gymnasium.registry if name.startswith("Taxi-"))
