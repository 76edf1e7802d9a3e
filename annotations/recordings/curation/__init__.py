"""Experts' corrections to recordings and collections."""
