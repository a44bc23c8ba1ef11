"""Takes tickets to one branch: consent, order, merging and accepting."""
