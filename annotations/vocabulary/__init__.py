"""Catalogs, labels, aliases and pods."""
