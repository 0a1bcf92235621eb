"""Conditions, rules and rule lists: what they mean and how they are saved."""
