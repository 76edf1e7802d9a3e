"""Fits the encoder to simulated calls and to real ones without their labels. Only this needs PyTorch."""
