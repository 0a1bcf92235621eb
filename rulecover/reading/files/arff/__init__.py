"""ARFF, through liac-arff."""
