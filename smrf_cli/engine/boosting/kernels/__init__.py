"""The compiled loops of boosting. They use the vectors and random numbers of `pct/kernels`."""
