"""What `verify` runs."""
