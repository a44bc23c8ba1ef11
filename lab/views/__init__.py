"""Renderings: text, JSON rows, graphs, logs and the HTML page."""
