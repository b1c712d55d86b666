"""From a spec to a plan of fits, and from the fits to stored results."""
