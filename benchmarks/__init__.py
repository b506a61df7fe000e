"""Benchmarks. Each module has a `main`, and prints its figures beside their baselines."""
