"""How calls vary between groups of whales and over the years, and how they are strung together."""
