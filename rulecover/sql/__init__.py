"""Conditions as SQL that gives what `predict` gives, or else makes the engine raise."""
