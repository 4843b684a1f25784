"""PettingZoo and HARL, in both directions."""
