"""Gets upstream's bytes as git objects, and judges nothing."""
