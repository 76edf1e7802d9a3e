"""What workers derive from a call: its features, prediction, contour and cleaned sound; and search by sound."""
