"""Predictions with their reasons, for every row."""

from explain.scoring.job import Scored, score, score_bound

__all__ = ["Scored", "score", "score_bound"]
