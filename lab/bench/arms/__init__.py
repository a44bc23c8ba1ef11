"""Running the agent with the subject and without it."""
