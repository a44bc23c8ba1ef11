"""The `run:` phases of the ticket set. Each is a module with a function `run`."""
