"""A function for each command: it runs checks in order, and returns a Report."""
