"""Gymnasium and gym, in both directions."""
