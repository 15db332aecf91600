"""Readers of estimators that hold other estimators."""
