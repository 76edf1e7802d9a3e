"""Which sound is usable, as measured and as experts have marked it."""
