"""How a cell becomes a value. Each column has one format, in its table and in a model alike.

These modules use only the standard library and each other, and their top-level names are
distinct, because the Python export is made of their source.
"""
