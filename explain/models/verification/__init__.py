"""Check our reading of the trees against the model's own predictions."""
