"""One small reader per library."""
