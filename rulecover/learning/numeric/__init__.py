"""Learn rules for a numeric target: a scorecard, or segments."""
