"""Starting an agent, for a phase or for an arm."""
