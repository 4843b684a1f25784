"""What the wrappers are built from."""
