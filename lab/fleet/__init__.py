"""Waves of tickets, merging, and running many repositories at once."""
