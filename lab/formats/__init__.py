"""Bytes and text into values, and values into words."""
