"""The columns of Orchive's own tables."""

from annotations.matching.contours import MEASUREMENTS

WHERE = ("file", "channel", "start_s", "end_s", "low_hz", "high_hz")
WHAT = ("label", "unsure", "pods", "note", "status", "author", "catalog", "label_as_typed", "id", "recording_sha256")
CONTEXT = ("collection", "station", "starts_at_utc", "simulated")
OF_CALLS = ("boxed_by", "call_species", "call_ecotype", "detector_scores", "machine_label")
OF_LABELS = ("label_species", "label_ecotype")
"""The columns that describe a label. With its name and catalog, they let another site add it."""
OF_SEQUENCES = ("encounter", "previous_label", "gap_s")
UNCLEAR = "unclear"
"""What stands in place of a species, beside a text that nobody has mapped to a label."""
NOT_CALLS = ("proposal", "rejected")
"""The statuses that go before the label in a format with one text for each call, as in "rejected: N4"."""
STRETCHES = ("file", "channel", "start_s", "end_s", "author", "recording_sha256")
COMPUTED = (
    *CONTEXT,
    "date",
    *OF_SEQUENCES,
    *OF_LABELS,
    *MEASUREMENTS,
    *OF_CALLS,
    "source",
    "score",
    "clip",
    "left_out",
    "credit",
    "licence",
)
"""The columns that are worked out for each export, and which an import therefore does not keep."""
