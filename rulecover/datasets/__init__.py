"""Sample, count and profile a table, wherever it is: in memory, in a file or in a database."""
