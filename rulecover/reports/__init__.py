"""What each command prints, in a module named as the command."""
