"""A model applied to a stream of rows."""
