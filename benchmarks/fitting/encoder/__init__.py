"""Fits the encoder to simulated calls and to real ones without their labels. It needs PyTorch, and nothing else does."""
