"""Learn a short list of classes from noisy data."""
