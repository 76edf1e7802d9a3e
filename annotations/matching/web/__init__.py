"""Suggestions, contours and search by sound over HTTP. Safe in the web process."""
