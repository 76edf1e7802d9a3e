"""How far people agree, and what became of their work."""
