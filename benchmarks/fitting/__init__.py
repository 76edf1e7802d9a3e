"""What makes the fitted constants that ship in `analysis`."""
