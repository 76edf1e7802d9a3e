"""Running the detector over recordings."""
