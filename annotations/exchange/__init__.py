"""Catalog and annotation files, in and out."""
