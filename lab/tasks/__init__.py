"""Turning what other tools keep into tickets."""
