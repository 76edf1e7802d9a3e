"""Stations and deployments, and the timeline on which their files lie."""
