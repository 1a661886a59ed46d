"""Where cited text is in another tree. Knows nothing of releases."""
