"""Hourly noise levels at each station."""
