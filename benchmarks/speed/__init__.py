"""How long things take, in how much memory, and under load."""
