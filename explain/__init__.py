"""Reports on fitted tree, forest and boosting models."""
