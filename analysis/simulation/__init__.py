"""Orca-like calls and hydrophone noise with known truth, for the sample collection, tests and benchmarks."""
