"""The only code that talks to a package registry."""
