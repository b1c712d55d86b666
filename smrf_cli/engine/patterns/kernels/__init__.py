"""Compiled loops over the links of graphs."""
