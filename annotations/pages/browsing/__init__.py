"""The lists of recordings, calls and catalogs."""
