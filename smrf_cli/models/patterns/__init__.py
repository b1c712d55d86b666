"""Graphs as a table whose column names are sentences, and the models that learn from it."""
