"""A fleet as one branch, one pull request, and one comment on each of its issues."""
