"""Citations, and the lasting addresses in them."""
