"""Learn the probability of one class, as a risk list or a scorecard."""
