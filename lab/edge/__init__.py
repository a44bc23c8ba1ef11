"""Processes: the supervisor, git, disposable environments and agents."""
