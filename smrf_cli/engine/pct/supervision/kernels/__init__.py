"""Compiled loops that turn a tree on all rows into one on the labelled rows."""
