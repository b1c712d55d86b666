"""Side-by-side timings. `make bench` runs them; docs/benchmarks.md holds the method and the figures."""
