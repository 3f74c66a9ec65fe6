"""How good settings are on rows that they have not seen, and the search for the best."""
