"""Message catalogues, number formats and readers' names for things."""
