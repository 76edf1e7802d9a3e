"""One search over all that people have written about recordings."""
