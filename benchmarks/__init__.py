"""`make bench`. Each module's `measure` gives rows of what, the figure measured, and its limit."""
