"""A file for each family of rules."""
