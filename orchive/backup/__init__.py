"""Backing a site up, and restoring it on either database in any later release."""
