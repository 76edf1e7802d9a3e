"""Training a site's own classifier."""
