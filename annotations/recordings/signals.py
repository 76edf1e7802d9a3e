from django.dispatch import Signal

recording_added = Signal()
"""Sent with `recording`, inside the transaction that adds it, once its audio can be read."""
