"""The output folder, and the outside programs that fill it."""
