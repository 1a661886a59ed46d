"""Records and evidence in, frozen results out. A file per rule family."""
