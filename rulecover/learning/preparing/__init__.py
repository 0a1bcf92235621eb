"""From a table and options to examples."""
