"""Pulse-rate contours by the three extractors of Ness, Lerch and Tzanetakis."""
