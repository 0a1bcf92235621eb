"""Sequential covering: one loop, one search, and the algorithms built from them."""
