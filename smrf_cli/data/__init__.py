"""Containers for data, their readers, and generators."""
