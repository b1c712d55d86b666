"""The compiled loops of SMRF trees."""
