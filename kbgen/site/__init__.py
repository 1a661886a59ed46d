"""Results in, a static site out. `pages` is the pure part; `build` puts it on disk."""
