"""Define a model: its rules, how they combine, what they predict, and how they are saved."""
