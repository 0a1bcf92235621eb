"""A reader for each kind of input. Each gives a `Source`."""
