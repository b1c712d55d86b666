"""Estimators for graphs."""
