"""Upstream as git objects. The only code that knows GitPython or a package index."""
