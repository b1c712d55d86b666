"""Compiled loops over the rows of one cluster."""
