"""Shapley values: exact ones for sums of trees, and sampled ones for any other function."""
