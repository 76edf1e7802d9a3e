"""Comparing a type's calls and whole repertoires between groups, and which type follows which."""
