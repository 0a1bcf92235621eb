"""Lay out what each command prints, in a module that is named after the command."""
