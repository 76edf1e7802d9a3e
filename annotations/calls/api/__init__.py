"""Annotations, notes and labels over HTTP."""
