"""Sorting calls by likeness, with no catalog. `analysis.grouping.groups` documents the functions that a site uses."""
