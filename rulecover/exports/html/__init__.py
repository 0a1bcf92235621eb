"""The HTML report, for people who never open a terminal."""
