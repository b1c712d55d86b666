"""Fitted models: how each kind is learned, described and stored, and the estimators that wrap them."""
