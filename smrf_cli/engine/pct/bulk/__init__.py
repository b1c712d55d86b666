"""Sending thousands of rows down many trees."""
