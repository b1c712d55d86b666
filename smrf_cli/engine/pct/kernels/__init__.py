"""The compiled loops of predictive clustering trees."""
