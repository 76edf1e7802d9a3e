"""The manual in `docs/`, shown by the site itself so that Help needs no network."""
