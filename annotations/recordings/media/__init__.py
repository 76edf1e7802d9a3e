"""A recording's sound, pictures and levels."""
