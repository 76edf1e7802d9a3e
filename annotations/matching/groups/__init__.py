"""Sorting unnamed calls into groups, which an expert names a sheet at a time."""
