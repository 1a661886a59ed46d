"""Where lines of one version of a file are in another: by the diff first, then by their text."""
