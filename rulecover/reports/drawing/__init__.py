"""A report as lines and grids, drawn for a terminal or as Markdown."""
