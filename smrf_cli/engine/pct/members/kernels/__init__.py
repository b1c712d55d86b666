"""Compiled loops over the rows in leaves."""
