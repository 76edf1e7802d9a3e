"""The matching game: rounds, skill and consensus."""
