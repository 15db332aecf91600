"""Open model files, trusting only what cannot run code."""
