"""Decides, and is pure: no files, no processes, no clock."""
