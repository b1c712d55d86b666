"""Compiled loops that give a sum of trees its Shapley values."""
