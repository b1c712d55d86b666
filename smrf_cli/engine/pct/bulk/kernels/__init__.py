"""Compiled loops for many rows. They call no other kernels."""
