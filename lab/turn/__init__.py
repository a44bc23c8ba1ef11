"""Admits a repository, launches its jobs, and drives one crank or many."""
