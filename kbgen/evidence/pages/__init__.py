"""Fetching web pages, for the three commands that may: `cite`, `pin` and `drift`."""
