"""The name, logo and words with which a lab presents its site."""
