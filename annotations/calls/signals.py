from django.dispatch import Signal

annotations_changed = Signal()
"""Sent inside the transaction that stores them, with `annotations`, a list from one recording; `moved`, whether
their bounds are new; and `imported`, whether they came in bulk."""

stretches_changed = Signal()
"""Sent inside the transaction, with `recording`, when a stretch is marked or unmarked as fully annotated."""
