"""Read and write models, as text and as JSON."""
