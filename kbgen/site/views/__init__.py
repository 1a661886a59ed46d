"""Results as the values that templates show."""
