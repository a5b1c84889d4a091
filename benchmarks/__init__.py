"""Benchmarks. Each module has a `figures()` that yields `measure.Figure` rows; `python -m benchmarks` prints them."""
