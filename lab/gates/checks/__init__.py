"""What a gate's marker can name."""
