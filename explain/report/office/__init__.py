"""Word and Excel files. Their libraries belong to the office extra."""
