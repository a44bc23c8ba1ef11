"""A key-value store in one JSON file."""
