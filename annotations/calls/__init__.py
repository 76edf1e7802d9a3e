"""Calls and their boxes, with history and opinions; the one way to change them, and the one rule of who sees them."""
