"""A table in memory, and what its columns hold."""
