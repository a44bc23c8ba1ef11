"""What a repository defines and calls, and the subject that answers from that."""
