"""A trained model's report as a table."""

from collections.abc import Iterator

from annotations.detection.models import TrainedModel

SOUNDS = ("orca", "other_species", "background", "voice_over")
"""The kinds of sound that a report counts. One of release 0.1.0 has no other species."""


def report_rows(model: TrainedModel) -> Iterator[list[object]]:
    """The rows of a report: the examples learned from and held out, and how many of the latter each model proposes."""
    report = model.report or {}
    yield ["row", "model", "recordings", *SOUNDS, "precision", "recall", "held_out_recordings_learned_from"]
    for row, name, figures in (
        ("learned from", str(model), report["learned"]),
        ("held out", str(model), report["held_out"]),
        ("proposed", str(model), report["new"] | {"has_seen": 0}),
        ("proposed", report["current"]["name"], report["current"]),
    ):
        yield [row, name, *map(figures.get, ("recordings", *SOUNDS, "precision", "recall", "has_seen"))]
