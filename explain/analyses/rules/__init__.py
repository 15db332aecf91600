"""Rules and tree drawings in the reader's own columns."""
