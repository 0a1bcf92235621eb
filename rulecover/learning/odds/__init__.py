"""Risk lists and scorecards: two objectives on one optimiser, for a matter of odds."""
