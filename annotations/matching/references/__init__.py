"""The calls that others are compared with, and the workers' indexes of them."""
