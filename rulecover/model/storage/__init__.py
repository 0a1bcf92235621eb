"""The model as text and as JSON."""
