"""What an agent may not touch."""
