"""The columns of Orchive's own tables."""

from annotations.matching.contours import MEASUREMENTS

WHERE = ("file", "channel", "start_s", "end_s", "low_hz", "high_hz")
WHAT = ("label", "unsure", "pods", "note", "status", "author", "catalog", "label_as_typed", "id", "recording_sha256")
CONTEXT = ("collection", "station", "starts_at_utc", "simulated")
OF_CALLS = ("boxed_by", "call_species", "call_ecotype", "detector_scores", "machine_label")
COMPUTED = (*CONTEXT, *MEASUREMENTS, *OF_CALLS, "source", "score", "clip", "left_out", "credit", "licence")
"""Worked out for each export, so an import does not keep them."""
