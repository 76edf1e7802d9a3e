"""Presence as charts, figures and tables."""
