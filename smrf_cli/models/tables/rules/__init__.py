"""A sum of rules and linear terms: its predictor, its round numbers and its words."""
