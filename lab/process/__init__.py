"""Runs a command under a wall, confined or not."""
