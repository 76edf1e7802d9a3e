"""Comparing calls: features, alignment, ranking against references, and evaluation."""
