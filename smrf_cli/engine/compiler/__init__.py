"""What makes a first run short: numba's compiler does each thing once, and on all cores."""
