"""From a file, pipe or data frame to chunks of cells, and from cells to columns."""
