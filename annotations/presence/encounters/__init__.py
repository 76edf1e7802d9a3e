"""Visits by orcas, and who they probably were."""
