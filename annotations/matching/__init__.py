"""What workers derive from a call: its contour, its cleaned sound and its suggestions."""
