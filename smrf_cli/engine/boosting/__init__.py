"""Gradient-boosted trees with a vector in each leaf. docs/boosting.md has the method."""
