"""Noise levels in third-octave bands."""
