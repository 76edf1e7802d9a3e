"""Moves the detector's proposals in among people's boxes, and groups all boxes into calls.

A call takes the id of its first box, so whatever pointed at a box can be pointed at its call in place.
"""

from collections import defaultdict
from operator import itemgetter
from types import SimpleNamespace
from typing import Any
from uuid import uuid4

from django.apps.registry import Apps
from django.core.management.color import no_style
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor as Editor
from django.db.models import Case, F, Max, OuterRef, Subquery, Value, When
from django.db.models.functions import Concat
from django.utils import timezone

from annotations.calls.migrations._first_grouping import BOUNDS, Grouping, same_sound, shared_s
from annotations.core.digests import digest
from annotations.core.inserting import insert

BATCH = 500
RECORDINGS_AT_ONCE = 50
STANDING = (*BOUNDS, "unsure", "status", "score", "twin_of", "key", "cursor")
OLD_TASKS = (
    "matching.",
    "search.",
    "detection.scan",
    "detection.check",
    "review.refresh",
    "review.rebuild",
    "review.guess",
)


def forwards(apps: Apps, editor: Editor) -> None:
    Box, Call = apps.get_model("calls.Annotation"), apps.get_model("calls.Call")
    offset = Box.objects.aggregate(last=Max("pk", default=0))["last"]
    mark_peoples_boxes(apps)
    copy_proposals(editor, offset)
    labels = apps.get_model("vocabulary.Label").objects.in_bulk()
    recordings = list(apps.get_model("recordings.Recording").objects.order_by("pk").values_list("pk", "sha256"))
    for first in range(0, len(recordings), RECORDINGS_AT_ONCE):
        make_calls(apps, editor, dict(recordings[first : first + RECORDINGS_AT_ONCE]), labels, offset)
    for statement in editor.connection.ops.sequence_reset_sql(no_style(), [Box, Call]):
        editor.execute(statement)
    if editor.connection.vendor == "postgresql":
        editor.execute("ANALYZE calls_annotation, calls_call")
    copy_dismissals(apps, offset)
    copy_derived(editor, offset)
    move_games(apps, offset)
    apps.get_model("detection.Scan").objects.update(detector="ridges 1")
    for task in OLD_TASKS:
        apps.get_model("jobs.Job").objects.filter(task__startswith=task).delete()


def backwards(apps: Apps, editor: Editor) -> None:
    """`restore` takes an empty site back. One that holds calls cannot go back without loss."""
    if apps.get_model("calls.Call").objects.exists():
        raise RuntimeError("A site cannot go back to before it had calls. Restore a backup from then instead.")


def mark_peoples_boxes(apps: Apps) -> None:
    boxes = apps.get_model("calls.Annotation").objects
    boxes.update(
        call=F("pk"),
        source=Concat(Value("person "), "author", output_field=boxes.model.source.field),
        judged_at=Case(When(status="unverified", then=None), default=F("updated_at")),
    )
    imported = apps.get_model("calls.Revision").objects.filter(version=1, action="imported")
    boxes.filter(pk__in=imported.values("annotation"), origin=None).update(kind="imported", source="import")
    origins = apps.get_model("exchange.Origin").objects
    for batch, author in list(origins.values_list("batch", "author").distinct()):
        rows = origins.filter(batch=batch, author=author).values("annotation")
        boxes.filter(pk__in=rows).update(kind="imported", source=f"import {batch} {digest(author)[:12]}")
    accepted = apps.get_model("detection.Proposal").objects.filter(state="accepted")
    boxes.filter(pk__in=accepted.values("annotation")).update(kind="accepted")
    # Of several verified boxes round one call, the one that a catalog shows is to stand.
    boxes.filter(exemplar__shown=True).update(judged_at=timezone.now())
    label = boxes.filter(pk=OuterRef("annotation")).values("label")
    apps.get_model("calls.Exemplar").objects.update(label=Subquery(label))


def copy_proposals(editor: Editor, offset: int) -> None:
    now = editor.connection.ops.adapt_datetimefield_value(timezone.now())
    same = ", ".join(("uuid", "recording_id", *BOUNDS, "score"))
    editor.execute(
        f"INSERT INTO calls_annotation (id, call_id, {same}, scored_by, kind, source, status, note, version, cursor, "
        f"unsure, deleted, pinned, created_at, updated_at) SELECT id + %s, id + %s, {same}, model_id, 'detected', "
        "'detector', 'unverified', '', CASE state WHEN 'dismissed' THEN 2 ELSE 1 END, 0, false, false, false, %s, %s "
        "FROM detection_proposal",
        [offset, offset, now, now],
    )


def make_calls(apps: Apps, editor: Editor, sha256s: dict[int, str], labels: dict[int, Any], offset: int) -> None:
    """For some recordings. Each counter rises, so that the workers make all derived rows anew."""
    Box, Counter = apps.get_model("calls.Annotation"), apps.get_model("calls.ChangeCounter")
    columns = ("pk", "uuid", *BOUNDS, "label_id", "unsure", "status", "judged_at", "created_at", "deleted", "kind")
    rows = Box.objects.filter(recording__in=sha256s).values(*columns, "recording", "source", "score", "cursor")
    boxes: dict[int, dict[int, Any]] = defaultdict(dict)
    # Asked for this order, SQLite would read the whole table each time.
    for row in sorted(rows, key=itemgetter("pk")):
        boxes[row["recording"]][row["pk"]] = SimpleNamespace(**row, label=labels.get(row["label_id"]))
    decided = apps.get_model("detection.Proposal").objects.filter(recording__in=sha256s).exclude(state="open")
    decisions = defaultdict(list)
    for state, pk, recording, on in sorted(decided.values_list("state", "pk", "recording", "annotation")):
        decisions[recording].append((boxes[recording][pk + offset], state, boxes[recording].get(on)))
    counts = dict(Counter.objects.filter(recording__in=sha256s).values_list("recording", "count"))
    calls, moved = [], []
    for recording, sha256 in sha256s.items():
        counts[recording] = counts.get(recording, 0) + 1
        calls += group(sha256, list(boxes[recording].values()), decisions[recording])
        for box in boxes[recording].values():
            call = box.call
            if call.id:
                moved.append((call.id, box.pk))
                call.cursor = max(call.cursor, box.cursor)
                continue
            # People's boxes come first. A proposal had no cursor.
            counts[recording] += not box.cursor
            call.id, call.recording, call.cursor = box.pk, recording, box.cursor or counts[recording]
    calls = [call for call in calls if call.id]
    values = {name: [getattr(call, name) for call in calls] for name in ("id", "recording", *STANDING)}
    values |= {"lead": [call.lead_id for call in calls], "label": [call.label and call.label.pk for call in calls]}
    insert(apps.get_model("calls.Call"), values)
    with editor.connection.cursor() as cursor:
        cursor.executemany("UPDATE calls_annotation SET call_id = %s WHERE id = %s", moved)
    Counter.objects.filter(recording__in=sha256s).delete()
    insert(Counter, {"recording": list(counts), "count": list(counts.values())})


def group(sha256: str, boxes: list[Any], decisions: list[tuple[Any, str, Any]]) -> list[Any]:
    """One recording's calls. `decisions` are proposals with their states and annotations, the accepted ones first."""
    grouping = Grouping(sha256, {proposal.uuid for proposal, state, _ in decisions if state == "dismissed"})
    # Verified boxes go first, since a rejected one joins only a call that is verified or rejected.
    order = {"verified": 0, "uncertain": 1, "unverified": 1, "rejected": 2}
    for box in sorted((box for box in boxes if box.score is None), key=lambda box: order[box.status]):
        grouping.place(box)
    for proposal, _, box in decisions:
        # A box that was deleted, or moved right off its proposal, gives that back.
        stays = box and not box.deleted and box.channel == proposal.channel and shared_s(box, proposal) >= 0
        if stays and all(other.score is None for other in box.call.boxes):
            grouping.put(proposal, box.call)
    for box in boxes:
        if not hasattr(box, "call"):
            grouping.place(box)
    return grouping.settle()


def copy_dismissals(apps: Apps, offset: int) -> None:
    Opinion, Revision = apps.get_model("calls.Opinion"), apps.get_model("calls.Revision")
    dismissed = apps.get_model("detection.Proposal").objects.filter(state="dismissed")
    ids = list(dismissed.values_list("pk", flat=True))
    for first in range(0, len(ids), BATCH):
        opinions, revisions = [], []
        for proposal in dismissed.filter(pk__in=ids[first : first + BATCH]):
            when = {"annotation_id": proposal.pk + offset, "version": 2, "at": proposal.decided_at or timezone.now()}
            state = {name: getattr(proposal, name) for name in BOUNDS}
            state |= {"unsure": False, "note": "", "status": "unverified", "deleted": False}
            state |= {"label": None, "label_name": "", "pods": []}
            opinions.append(Opinion(**when, person_id=proposal.decided_by_id, source="dismissal"))
            revisions.append(
                Revision(**when, editor_id=proposal.decided_by_id, action="dismissed", change_id=uuid4(), state=state)
            )
        Opinion.objects.bulk_create(opinions)
        Revision.objects.bulk_create(revisions)


def copy_derived(editor: Editor, offset: int) -> None:
    """Features and suggested types could be rebuilt, but for a whole archive that takes days."""
    now = editor.connection.ops.adapt_datetimefield_value(timezone.now())
    of_call = "JOIN calls_annotation box ON box.id = {} JOIN calls_call c ON c.id = box.call_id"
    for table, box in (
        ("matching_description", "old.annotation_id"),
        ("detection_proposaldescription", f"old.proposal_id + {offset}"),
    ):
        editor.execute(
            "INSERT INTO matching_features (call_id, key, method, made_at, vector, frames, recording_number, "
            "collection_number, sequence) SELECT c.id, old.key, 'frames ' || old.version, old.made_at, old.vector, "
            f"old.features, 0, 0, 0 FROM {table} old {of_call.format(box)} WHERE c.lead_id = box.uuid AND old.key = c.key"
        )
    for table, box, call_type, confidence, fits in (
        ("review_guess", "old.annotation_id", "old.call_type_id", "old.confidence", "old.key = c.key"),
        ("detection_proposal", f"old.id + {offset}", "old.suggested_type_id", "0", "true"),
    ):
        editor.execute(
            "INSERT INTO matching_prediction (call_id, key, method, made_at, scope, edition, call_type_id, confidence, "
            f"suggestions) SELECT c.id, c.key, 'frames 3', %s, '', '', {call_type}, {confidence}, '[]' "
            f"FROM {table} old {of_call.format(box)} WHERE {call_type} IS NOT NULL AND {fits} ON CONFLICT DO NOTHING",
            [now],
        )


def move_games(apps: Apps, offset: int) -> None:
    """A call keeps the puzzle that has come furthest, with the votes of its other boxes' puzzles too.

    Votes on a sound from which the call has moved no longer count.
    """
    Box, Puzzle, Round = (apps.get_model(name) for name in ("calls.Annotation", "game.Puzzle", "game.Round"))
    apps.get_model("game.Lineup").objects.all().delete()
    for name in ("known", "left", "right"):
        Round.objects.update(**{name: Subquery(Box.objects.filter(pk=OuterRef(name)).values("call"))})
    puzzles = list(Puzzle.objects.all())
    box_ids = {puzzle.pk: puzzle.annotation_id or puzzle.proposal_id + offset for puzzle in puzzles}
    boxes, by_call = Box.objects.select_related("call").in_bulk(box_ids.values()), defaultdict(list)
    place = ("channel", "start_s", "end_s")
    for puzzle in puzzles:
        box = boxes[box_ids[puzzle.pk]]
        if all(getattr(puzzle, name) == getattr(box, name) for name in place) and same_sound(puzzle, box.call):
            by_call[box.call].append(puzzle)
        else:
            puzzle.delete()
    for call, found in by_call.items():
        kept, *others = sorted(found, key=lambda puzzle: (puzzle.state != "settled", -puzzle.votes))
        for other in others:
            more = other.rounds.exclude(player__in=list(kept.rounds.values_list("player", flat=True)))
            kept.votes += more.exclude(answered_at=None).count()
            more.update(puzzle=kept)
            other.delete()
        vars(kept).update({name: getattr(call, name) for name in place}, annotation_id=call.pk, proposal_id=None)
        kept.save()


class Migration(migrations.Migration):
    dependencies = [
        ("calls", "0002_add_calls"),
        ("detection", "0002_name_the_detector"),
        ("exchange", "0001_initial"),
        ("game", "0001_initial"),
        ("jobs", "0002_priorities"),
        ("matching", "0002_features_and_predictions"),
        ("review", "0001_initial"),
    ]

    operations = [migrations.RunPython(forwards, backwards)]
