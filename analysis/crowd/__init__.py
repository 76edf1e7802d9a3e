"""Combining the answers of many players of unequal skill."""
