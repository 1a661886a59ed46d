"""Results in, a static site out."""
