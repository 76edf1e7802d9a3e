"""Tracing the low and the high voice of a call. Nothing here needs numba, so the web process may call it."""
