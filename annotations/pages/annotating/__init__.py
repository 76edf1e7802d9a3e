"""The annotator's page, and the changes that it polls for."""
