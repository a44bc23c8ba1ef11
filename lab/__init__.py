"""Run coding agents overnight, one checked phase at a time."""
