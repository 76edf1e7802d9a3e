"""Annotation files in: layout, then selections, then a plan against the site, then one transaction."""
