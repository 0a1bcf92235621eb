"""How each kind of model is laid out."""
