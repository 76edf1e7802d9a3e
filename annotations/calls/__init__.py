"""Annotations, their history, opinions and exemplars."""
