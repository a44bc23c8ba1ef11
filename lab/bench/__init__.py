"""What the `repo` plan set runs."""
