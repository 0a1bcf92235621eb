"""The default learner, for noisy tables."""
