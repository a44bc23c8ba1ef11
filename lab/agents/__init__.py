"""Starts an agent of any kind, for a phase or for an arm."""
