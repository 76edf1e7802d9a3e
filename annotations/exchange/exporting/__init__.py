"""Annotation files out, each as a stream of bytes."""
