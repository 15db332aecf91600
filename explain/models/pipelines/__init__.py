"""Follow source columns through the steps of a pipeline."""
