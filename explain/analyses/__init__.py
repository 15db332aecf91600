"""One module per question about a model."""
