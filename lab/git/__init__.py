"""Clones, checkouts and objects."""
