"""Experts' curation of a catalog's types."""
