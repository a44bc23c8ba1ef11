"""Matching an oath's sentences to steps, and running them."""
