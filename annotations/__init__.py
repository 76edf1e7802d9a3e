"""The web application: one small Django app per job."""
