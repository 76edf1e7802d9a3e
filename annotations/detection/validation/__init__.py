"""Measuring a detector's run against experts' answers."""
