"""Compiled hashing."""
