"""How often the analysis is right."""
