"""Fitting the model that tells orcas from other sounds."""
