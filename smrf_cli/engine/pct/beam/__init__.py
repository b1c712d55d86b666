"""Beam search over trees."""
