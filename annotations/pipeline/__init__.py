"""What follows each change, and what the workers do by the clock."""
