"""What a change is made of: its tests, its configuration and its source."""
