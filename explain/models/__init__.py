"""One array-based form for every library's trees."""
