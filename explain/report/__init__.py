"""Choose findings, word them, and render HTML, PDF and JSON."""
