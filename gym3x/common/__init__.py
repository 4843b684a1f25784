"""Small helpers that several layers share, and that are no part of the protocol."""
