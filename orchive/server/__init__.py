"""The web server: waitress, made so that no visitor and no full disk can stall it."""
