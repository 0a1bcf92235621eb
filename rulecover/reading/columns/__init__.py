"""From cells to a column: in the format that they suggest, or in the one that a model has."""
