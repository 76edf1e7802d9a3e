"""Finding calls in long recordings."""
