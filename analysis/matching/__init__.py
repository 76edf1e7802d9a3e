"""Comparing calls: descriptions, alignment, ranking against references, and evaluation."""
