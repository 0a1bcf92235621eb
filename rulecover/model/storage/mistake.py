"""What the readers of a model raise before they know its line."""


class ModelError(Exception):
    """Something wrong in a model. The parser adds where it is."""
