"""Change a model as little as the data justifies.

A model is learned afresh, but only as a source of proposals. The old rules are then edited by the
usual optimiser, under a penalty that falls on new conditions alone.
"""
