"""A model as a query, a program or a page."""
