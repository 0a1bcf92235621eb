"""How many rows each candidate test covers. All that makes the search fast is here."""
