"""Reproductions that a record carries: running them, and their saved results."""
