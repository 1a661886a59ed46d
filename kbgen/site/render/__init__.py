"""Values as text. Reads templates, and writes nothing."""
