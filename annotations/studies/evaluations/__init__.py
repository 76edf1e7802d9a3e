"""How well the matcher does on the site's verified calls."""
