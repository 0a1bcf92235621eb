"""How a cell becomes a value."""
