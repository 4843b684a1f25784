"""What a game's rules are written with: the world, chance, bodies, motion, the grid and levels."""
