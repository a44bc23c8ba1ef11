"""Scenarios taken from a repository's history."""
