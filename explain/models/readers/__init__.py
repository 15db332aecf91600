"""One small reader per library. Each library's casts, comparisons and missing-value rules live in its own."""
