"""Fills an empty site with simulated annotations, four fifths of them waiting, and proposals. It has no audio.

The queue's rows are written directly, with a tenth of them doubtful. A tenth of the tapes are private.
"""

from django.db import connection, transaction
from django.utils import timezone

from annotations.people.models import Level, User
from annotations.recordings.models import Collection, Recording, StorageFolder
from annotations.vocabulary.models import Catalog

RECORDINGS = 27_000
ANNOTATIONS = 1_000_000
PROPOSALS = 300_000
PEOPLE = 300
TYPES = 40

NUMBERS = (
    "WITH RECURSIVE numbers(n) AS (SELECT CAST(1 AS bigint) UNION ALL SELECT n + 1 FROM numbers WHERE n < {count})"
)
ANNOTATIONS_SQL = """
INSERT INTO calls_annotation (id, uuid, recording_id, channel, start_s, end_s, label_id, unsure, note, author_id,
    status, deleted, version, cursor, created_at, updated_at)
SELECT n, {uuid}, 1 + n %% {recordings}, 1, n / {recordings} * 60, n / {recordings} * 60 + 1.5,
    {first_type} + (n * 7 %% 41) * (n * 7 %% 41) / 41, false, '', 1 + (n %% 307) * (n %% 307) / 313,
    CASE WHEN n %% 499 < 100 THEN 'verified' ELSE 'unverified' END, false, 1, n, %s, %s
FROM numbers
"""
PROPOSALS_SQL = """
INSERT INTO detection_proposal (uuid, recording_id, channel, start_s, end_s, score, suggested_type_id, state)
SELECT {uuid}, 1 + n % {recordings}, 1, n / {recordings} * 60 + 9, n / {recordings} * 60 + 10,
    n * 7919 % 10007 / 10007.0, {first_type} + (n * 7 % 41) * (n * 7 % 41) / 41, 'open'
FROM numbers
"""
WAITING_SQL = """
INSERT INTO review_waiting (annotation_id, recording_id, author_id, call_type_id, source, uncertain, played, guessed,
    doubt)
SELECT id, recording_id, author_id, label_id, CASE WHEN id % 3 = 0 THEN 'import' ELSE 'typed' END, id % 101 = 0,
    id % 103 = 0, true, CASE WHEN id % 11 = 0 THEN id % 997 ELSE 0 END
FROM calls_annotation WHERE status = 'unverified'
"""
READINGS_SQL = """
INSERT INTO review_reading (annotation_id, recording_id, person_id, label_id, suggestion_shown, unit, judged,
    expert_label_id)
SELECT id, recording_id, author_id, label_id, id % 3 = 0, CASE WHEN id % 499 < 20 THEN id / 2 END, true,
    CASE WHEN id % 7 > 0 THEN label_id END
FROM calls_annotation WHERE status = 'verified'
"""
OUTCOMES_SQL = """
INSERT INTO review_outcome (annotation_id, recording_id, author_id, kind, at)
SELECT id, recording_id, author_id, CASE WHEN id % 7 > 0 THEN 'verified' ELSE 'rejected' END, updated_at
FROM calls_annotation WHERE status = 'verified'
"""


def fill() -> None:
    """The user "expert" is no member of the private collection."""
    with transaction.atomic(), connection.cursor() as cursor:
        User.objects.bulk_create(User(username=f"person-{n}") for n in range(1, PEOPLE + 1))
        User.objects.get(username="person-1").set_level(Level.ANNOTATOR)
        for level in (Level.EXPERT, Level.ADMIN):
            User.objects.create(username=str(level)).set_level(level)
        catalog = Catalog.objects.create(name="Benchmark catalog")
        types = [catalog.label_named(f"N{n}") for n in range(1, TYPES + 1)]
        _add_recordings()
        uuid = "gen_random_uuid()" if connection.vendor == "postgresql" else "lower(hex(randomblob(16)))"
        names = {"uuid": uuid, "recordings": RECORDINGS, "first_type": types[0].pk}
        now = timezone.now()
        cursor.execute(NUMBERS.format(count=ANNOTATIONS) + ANNOTATIONS_SQL.format(**names), [now, now])
        cursor.execute(NUMBERS.format(count=PROPOSALS) + PROPOSALS_SQL.format(**names))
        cursor.execute(WAITING_SQL)
        cursor.execute(READINGS_SQL)
        cursor.execute(OUTCOMES_SQL)
    # PostgreSQL does this by itself, and SQLite never does.
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("VACUUM ANALYZE")


def _add_recordings() -> None:
    storage = StorageFolder.objects.create(name="nowhere", location="nowhere")
    public, private = (Collection.objects.create(name=name, private=name == "private") for name in ("open", "private"))
    tape = {"storage": storage, "frames": 2700 * 44_100, "rate": 44_100, "channels": 1, "duration_s": 2700}
    tapes = (
        Recording(collection=public if n % 10 else private, name=f"{n}.wav", **tape) for n in range(1, RECORDINGS + 1)
    )
    Recording.objects.bulk_create(tapes, 1000)
