"""`verify -base REV` with no ticket: any change, judged by the project's gates alone."""
