"""Games that are written as plain functions for one world."""
