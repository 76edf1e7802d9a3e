"""Which boxes are round one call, and what then stands for it."""
