"""Which releases hold a piece of evidence. Knows nothing of findings."""
