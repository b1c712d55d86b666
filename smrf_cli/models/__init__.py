"""Estimators, their settings, model files and readable forms of trees."""
