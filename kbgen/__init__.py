"""Verify findings about software against its git history, and publish them."""
