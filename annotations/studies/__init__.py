"""Evaluations of the matcher and subunit studies, on folders and on the site's verified calls."""
