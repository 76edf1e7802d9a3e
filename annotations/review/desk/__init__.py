"""The queue and the grid in which experts give verdicts."""
