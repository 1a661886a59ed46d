"""Results as a static site."""
