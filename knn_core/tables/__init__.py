"""From a table's columns to a model, and from a second table to its predictions."""
