"""What does the model do? One module per question, each asked of a `BoundModel`."""
