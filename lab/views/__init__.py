"""Text, JSON, HTML and graph renderings of core values."""
