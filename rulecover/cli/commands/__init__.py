"""A thin module for each command."""
