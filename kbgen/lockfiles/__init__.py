"""A reader's side: the dependencies in lock files, held against a published site."""
