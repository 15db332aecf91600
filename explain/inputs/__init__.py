"""Bind and validate data, labels and costs; read tables."""
