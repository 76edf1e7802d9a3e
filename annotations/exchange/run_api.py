"""Posting a run's boxes in bulk. They are written out as a table, and imported like any other."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotations.calls.api.serializers import LARGEST_ID
from annotations.calls.choices import LONGEST_RUN_NAME
from annotations.core.errors import Refused
from annotations.core.streams import table
from annotations.core.validation import validated
from annotations.exchange.importing.plan import Choices, Plan, RowStatus
from annotations.exchange.importing.storage import HasProblems, drop_if_empty, import_rows
from annotations.exchange.models import Batch
from annotations.jobs.models import stand_in
from annotations.people.models import Level
from annotations.people.rights import person
from annotations.vocabulary.models import LONGEST_LABEL_NAME

MOST_BOXES = 10_000
MOST_PROBLEMS = 5
COLUMNS = ("recording", "channel", "start_s", "end_s", "low_hz", "high_hz", "label", "score")
QUIET = {"channel": 1, "start_s": 0, "end_s": 0, "label": "silence", "score": 0}
"""A row that names a recording and marks no call."""


class RunBox(serializers.Serializer[Any]):
    recording = serializers.IntegerField(min_value=1, max_value=LARGEST_ID)
    channel = serializers.IntegerField(default=1, min_value=1, max_value=2**15)
    start_s = serializers.FloatField(min_value=0, max_value=1e9)
    end_s = serializers.FloatField(min_value=0, max_value=1e9)
    low_hz = serializers.FloatField(default=None, allow_null=True, min_value=0, max_value=1e9)
    high_hz = serializers.FloatField(default=None, allow_null=True, min_value=0, max_value=1e9)
    label = serializers.CharField(max_length=LONGEST_LABEL_NAME, help_text="Such as orca, or a call type.")  # type: ignore[assignment]
    score = serializers.FloatField(min_value=0, max_value=1)


class RunBoxes(serializers.Serializer[Any]):
    run = serializers.CharField(max_length=LONGEST_RUN_NAME, help_text="Its name. A new one starts a run.")
    boxes = serializers.ListField(child=RunBox(), max_length=MOST_BOXES, help_text="Send all of a recording's at once.")
    recordings = serializers.ListField(
        child=serializers.IntegerField(min_value=1, max_value=LARGEST_ID),
        default=list,
        max_length=MOST_BOXES,
        help_text="Those that it has been through, beside any with a box.",
    )


class StoredBoxes(serializers.Serializer[Any]):
    run = serializers.CharField()
    batch = serializers.IntegerField(allow_null=True, help_text="The import, to undo. Null if nothing was new.")
    added = serializers.IntegerField()
    known = serializers.IntegerField(help_text="Boxes that the run had already, by their bounds and label.")
    labels = serializers.DictField(child=serializers.CharField(), help_text="What each was taken to mean.")


def _rows(posted: dict[str, Any]) -> Iterator[list[Any]]:
    yield list(COLUMNS)
    boxed = {box["recording"] for box in posted["boxes"]}
    quiet = [{"recording": pk, **QUIET} for pk in posted["recordings"] if pk not in boxed]
    yield from ([row.get(name) for name in COLUMNS] for row in (*posted["boxes"], *quiet))


def _in_words(error: HasProblems) -> str:
    """The first few problems, each with its box's place in the list."""
    lines = (problem.removeprefix("line ").partition(": ") for problem in error.preview.problems)
    problems = [f"boxes[{int(line) - 2}]: {problem}" for line, _, problem in lines] + error.preview.file_problems()
    return f"Nothing was stored. {'; '.join(problems[:MOST_PROBLEMS])}"


class PostRunBoxes(APIView):
    write_level = Level.ANNOTATOR

    @extend_schema(request=RunBoxes, responses=StoredBoxes)
    def post(self, request: Request) -> Response:
        """Add boxes to a detector's run: all of them, or none if one has a problem. It is safe to send them twice."""
        posted, author = validated(RunBoxes(data=request.data)), person(request)
        if not (posted["boxes"] or posted["recordings"]):
            raise Refused("Give some boxes, or the recordings in which the run found none.")
        choices = Choices(detector=posted["run"], by_id=True)
        batch = Batch(name=f"Boxes posted to {posted['run']}", author=author, choices=asdict(choices))
        batch.file.parent.mkdir(exist_ok=True)
        try:
            batch.file.write_bytes(b"".join(table(_rows(posted))))
            plan = Plan(batch.file, batch.name, choices, author)
            preview = import_rows(batch, plan, stand_in(), good_rows_only=False)
        except HasProblems as error:
            raise Refused(_in_words(error)) from error
        finally:
            batch.file.unlink(missing_ok=True)
            batch.file.with_suffix(".lock").unlink(missing_ok=True)
        assert preview, "the batch is new"
        drop_if_empty(batch, preview)
        typed = {box["label"] for box in posted["boxes"]}
        stored = {"added": preview.counts[RowStatus.NEW], "known": preview.counts[RowStatus.KNOWN]}
        labels = {name: label["meaning"] for name, label in preview.labels.items() if name in typed}
        return Response({"run": plan.detector, "batch": batch.pk, **stored, "labels": labels})
