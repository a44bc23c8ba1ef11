"""GitHub and Gitea. Only `publishing` writes to them."""
