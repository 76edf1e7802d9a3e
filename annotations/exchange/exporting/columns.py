"""The columns of Orchive's own tables."""

from annotations.matching.contours import MEASUREMENTS

WHERE = ("file", "channel", "start_s", "end_s", "low_hz", "high_hz")
WHAT = ("label", "unsure", "pods", "note", "status", "author", "catalog", "label_as_typed", "id", "recording_sha256")
CONTEXT = ("collection", "station", "starts_at_utc", "simulated")
OF_CALLS = ("boxed_by", "call_species", "call_ecotype", "detector_scores", "machine_label")
OF_LABELS = ("label_species", "label_ecotype")
"""With the label's name and catalog, these let another site add it."""
UNCLEAR = "unclear"
"""In place of a species, beside a text that nobody has mapped to a label."""
UNLABELLED = "unlabelled"
NOT_CALLS = ("proposal", "rejected")
"""In a format with one text for each call, these statuses go before it, as in "rejected: N4"."""
STRETCHES = ("file", "channel", "start_s", "end_s", "author", "recording_sha256")
COMPUTED = (*CONTEXT, *OF_LABELS, *MEASUREMENTS, *OF_CALLS, "source", "score", "clip", "left_out", "credit", "licence")
"""Worked out for each export, so an import does not keep them."""
