"""Pass rows to an estimator as it took them in training."""
