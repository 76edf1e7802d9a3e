from django.dispatch import Signal

recording_added = Signal()
"""Sent with `recording` and `one_of_many`, inside the transaction that adds it, once its audio can be read.
Sent again if its file turns out to have been unfinished, and is replaced."""

timeline_changed = Signal()
"""Sent with `recordings`, a list of ids, once their start, stations, deployment, collection, deletion, length or
usable sound has changed."""

catalog_withdrawn = Signal()
"""Sent with `recordings`, a query, inside the transaction after which a private catalog no longer applies to them."""
