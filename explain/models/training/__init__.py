"""What a model can tell of its training."""
