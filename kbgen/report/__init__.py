"""Results as text, JSON, GitHub annotations or SARIF. A file per format."""
