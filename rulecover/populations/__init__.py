"""Tables that are not held in memory. Each can give a sample, and count a model on all its rows."""
