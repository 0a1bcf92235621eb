"""Each engine through its own driver."""
