"""Fills an empty site with 27,000 simulated tapes, 1,000,000 annotations and 4,000,000 proposals. It has no audio.

Half of the annotations lie in order, tape after tape, as imports leave them, and half are scattered, as volunteers
leave them. A few types and people account for most. A fifth are verified, and one in twenty is a second person's box
round a call. The rest wait for review, with the likely half of the proposals. Derived rows are written directly.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from typing import Any

from django.core.management.color import no_style
from django.db import connection, transaction

from annotations.calls.choices import Status
from annotations.calls.models import Box, Call, Exemplar
from annotations.calls.saving.bulk import add_imported
from annotations.core.database import prepare_site
from annotations.people.models import Level, User
from annotations.recordings.models import Collection, Recording, Station, StorageFolder
from annotations.vocabulary.models import Catalog, Pod
from annotations.vocabulary.species import GENERAL_CLASSES

RECORDINGS = 27_000
ANNOTATIONS = 1_000_000
CROWDED, QUIET = 20_000, 200
"""The annotations on the tapes with the ids 1 and 5."""
PEOPLE = 300
CLASSES, TYPES = len(GENERAL_CLASSES), 40
LABELS = 60
"""The general classes, the types and five subtypes."""
EXEMPLARS = 4 * TYPES
PODS = ("A1", "A4", "A5", "B", "C", "D", "G", "I11", "R", "W")
STATIONS = 8
FIRST_COLLECTION = "Benchmark tapes"
LEVELS = {"person-1": Level.ANNOTATOR, "person-2": Level.ADMIN, "person-3": Level.EXPERT}
"""Only the first belongs to the private collection."""

ON_POSTGRESQL = connection.vendor == "postgresql"
NOW = "CURRENT_TIMESTAMP"
STATE = '{"channel": 1, "start_s": 0, "end_s": 1, "low_hz": null, "high_hz": null, "status": "unverified"}'


def numbers(count: int) -> str:
    """A table whose column n counts from 1."""
    if ON_POSTGRESQL:
        return f"generate_series(1::bigint, {count}) n"
    return f"(WITH RECURSIVE up(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM up WHERE n < {count}) SELECT n FROM up)"


def uuid_of(number: str) -> str:
    return f"lpad(to_hex({number}), 32, '0')::uuid" if ON_POSTGRESQL else f"printf('%032x', {number})"


def minutes_ago(count: str) -> str:
    return f"now() - ({count}) * interval '1 min'" if ON_POSTGRESQL else f"datetime('now', -({count}) || ' minutes')"


def chance(number: str, prime: int) -> str:
    """From 0 to 999, and unrelated for different primes."""
    return f"(({number}) % {prime} * (({number}) % {prime} + 7919) * 104729 % {prime} % 1000)"


def skewed(number: str, prime: int, count: int) -> str:
    """From 1, which is the commonest, to `count`."""
    return f"(1 + {' * '.join([chance(number, prime)] * 3)} * {count} / 1000000000)"


# Every fifth box is a person's, and every fifth tape has only the detector's. `c` counts people's calls.
PEOPLES_SQL = f"""
CREATE TEMPORARY TABLE drawn AS SELECT n, c,
    CASE WHEN c <= {CROWDED} THEN 1 WHEN c <= {CROWDED + QUIET} THEN 5 ELSE 2 + tape + (tape + 1) / 4 END AS recording,
    c * 7919 % 269000 / 100.0 AS start_s, CASE WHEN c % 23 > 0 THEN {skewed("c", 100003, LABELS)} END AS label,
    {skewed("tape * 3 + n % 3", 100019, PEOPLE)} AS author, c % 47 = 1 AS deleted,
    CASE WHEN n > c OR c % 23 = 0 OR verdict >= 230 THEN 'unverified' WHEN verdict < 200 THEN 'verified'
        WHEN verdict < 220 THEN 'rejected' ELSE 'uncertain' END AS status
FROM (SELECT n, c, {chance("c", 100043)} AS verdict,
        CASE WHEN c <= {ANNOTATIONS // 2} THEN c * {RECORDINGS * 4 // 5 - 2} / {ANNOTATIONS // 2}
            ELSE c * 104729 % {RECORDINGS * 4 // 5 - 2} END AS tape
    FROM (SELECT n, CASE WHEN n % 20 = 0 THEN n - 1 ELSE n END AS c FROM {numbers(ANNOTATIONS)}) counted) placed
"""
BOXES_SQL = f"""
INSERT INTO calls_box (id, uuid, call_id, recording_id, channel, start_s, end_s, low_hz, high_hz, kind, source,
    label_id, unsure, note, author_id, status, score, deleted, version, created_at, updated_at)
SELECT id, {uuid_of("id")}, CASE WHEN k = 0 THEN 5 * c ELSE id END, recording, 1, start_s, start_s + 1.5, 500, 9000,
    CASE k WHEN 0 THEN 'drawn' ELSE 'detected' END, CASE k WHEN 0 THEN 'person ' || author ELSE 'detector' END,
    CASE k WHEN 0 THEN label END, k = 0 AND c % 19 = 0, '', CASE k WHEN 0 THEN author END,
    CASE k WHEN 0 THEN status ELSE 'unverified' END, CASE WHEN k > 0 THEN {chance("id", 100049)} / 1000.0 END,
    k = 0 AND deleted, 1, at, at
FROM (SELECT 5 * n - k AS id, k, c, label, author, status, deleted, {minutes_ago(f"{ANNOTATIONS} - n")} AS at,
        CASE k WHEN 0 THEN recording ELSE 1 + (n - 1) * {RECORDINGS} / {ANNOTATIONS} END AS recording,
        CASE k WHEN 0 THEN start_s ELSE (5 * n - k) % 190 * 14 END AS start_s
    FROM drawn CROSS JOIN (SELECT 5 - n AS k FROM {numbers(5)}) fifths) boxes ORDER BY 1
"""
REST_SQL = f"""
INSERT INTO calls_call (id, lead_id, recording_id, channel, start_s, end_s, low_hz, high_hz, label_id, unsure, status,
    score, key, cursor)
SELECT id, uuid, recording_id, channel, start_s, end_s, low_hz, high_hz, CASE WHEN NOT deleted THEN label_id END,
    unsure, CASE WHEN deleted THEN 'gone' WHEN score IS NULL THEN status ELSE 'proposed' END, score,
    'simulated call ' || id, id
FROM calls_box WHERE id = call_id;
INSERT INTO calls_revision (box_id, version, change_id, action, state, comment, editor_id, at)
SELECT 5 * n, 1, {uuid_of("n")}, 'drawn', '{STATE}', '', author, {NOW} FROM drawn;
INSERT INTO calls_opinion (box_id, version, person_id, label_id, unsure, source, verdict, suggestion_shown, withdrawn,
    at)
SELECT 5 * n, 1, author, label, false, 'typed', '', false, false, {NOW} FROM drawn WHERE label > 0;
INSERT INTO calls_box_pods (box_id, pod_id)
SELECT 5 * n, {skewed("recording", 100057, len(PODS))} FROM drawn WHERE n % 7 < 2;
INSERT INTO calls_changecounter (recording_id, count)
SELECT recording_id, max(cursor) FROM calls_call GROUP BY 1;
INSERT INTO matching_prediction (call_id, key, method, made_at, scope, edition, call_type_id, confidence, suggestions)
SELECT id, key, '', {NOW}, '', '', {CLASSES} + {skewed("id", 100069, TYPES)}, 0.6, '[]' FROM calls_call
WHERE status IN ('unverified', 'uncertain') OR score >= 0.5;
INSERT INTO review_waiting (call_id, recording_id, call_type_id, source, uncertain, played, doubt)
SELECT id, recording_id, CASE WHEN score > 0 THEN {CLASSES} + {skewed("id", 100069, TYPES)} ELSE label_id END,
    CASE WHEN score > 0 THEN 'detector' WHEN id % 3 = 0 THEN 'import' ELSE 'typed' END, status = 'uncertain',
    id % 103 = 0,
    CASE WHEN score > 0 THEN CAST(1000 * score AS int) - 2000 WHEN id % 11 = 0 THEN id % 997 ELSE 0 END
FROM calls_call WHERE status IN ('unverified', 'uncertain') OR score >= 0.5;
INSERT INTO review_reading (box_id, recording_id, person_id, label_id, suggestion_shown, unit, judged, expert_label_id,
    outcome, at)
SELECT 5 * n, recording, author, label, n % 3 = 0, CASE WHEN c % 20 = 19 AND label > 0 THEN 5 * c END,
    status IN ('verified', 'rejected'), CASE status WHEN 'verified' THEN label END,
    CASE status WHEN 'unverified' THEN 'waiting' ELSE status END, {minutes_ago(f"{ANNOTATIONS} - n")}
FROM drawn WHERE NOT deleted;
CREATE TEMPORARY TABLE counted AS SELECT 5 * c AS id, 5 * n AS box, recording, label, author,
    CASE status WHEN 'verified' THEN 5 * c END AS verified FROM drawn WHERE NOT deleted AND status <> 'rejected';
INSERT INTO pages_breakdown (recording_id, "by", key, total, verified, newest, newest_verified)
SELECT recording, kind, key, count(*), count(verified), max(id), max(verified)
FROM (SELECT *, 'label' AS kind, label AS key FROM counted WHERE id = box
    UNION ALL SELECT *, 'author', author FROM counted
    UNION ALL SELECT counted.*, 'pod', pod_id FROM counted JOIN calls_box_pods ON box_id = box) parts GROUP BY 1, 2, 3;
INSERT INTO pages_recordingtally (recording_id, total, verified, annotated_s, done, worked_at, checksum)
SELECT recording, count(*), count(verified), CASE recording % 5 WHEN 2 THEN 2700 WHEN 3 THEN 900 ELSE 0 END,
    recording % 5 = 2, {minutes_ago(f"{ANNOTATIONS} - max(id) / 5")}, max(id) FROM counted WHERE id = box GROUP BY 1;
INSERT INTO detection_scan (recording_id, stage, detector, channel, done_s, error, audio_away, calls, activity)
SELECT id, 'done', '', 3, 0, '', false, 74, CAST('{"0A" * 60}' AS {"bytea" if ON_POSTGRESQL else "blob"})
FROM recordings_recording WHERE id <= {RECORDINGS};
INSERT INTO recordings_channelstation (recording_id, segment_id, channel, station_id)
SELECT recording_id, id, n, 1 + (recording_id + n) % {STATIONS} FROM recordings_segment, {numbers(2)};
INSERT INTO calls_stretch (uuid, recording_id, author_id, created_at, deleted, channel, start_s, end_s)
SELECT {uuid_of("3 * id + n")}, id, 1, {NOW}, false, 1, n * 900 - 900, n * 900
FROM recordings_recording, {numbers(3)} WHERE id % 5 = 2 OR id % 5 = 3 AND n = 1;
INSERT INTO calls_note (uuid, recording_id, author_id, created_at, deleted, text)
SELECT {uuid_of("id")}, id, 1, {NOW}, false, 'Simulated note: boat noise, then calls ' || id
FROM recordings_recording WHERE id % 3 = 0
"""


def prepare() -> None:
    """Fill an empty database, leave one that was filled before, and touch no other."""
    if not connection.introspection.table_names():
        prepare_site()
        add_people_and_labels()
        with filling() as cursor:
            add_tapes(lambda model: model)
            for statement in (PEOPLES_SQL, BOXES_SQL, *REST_SQL.split(";")):
                cursor.execute(statement)
            for statement in connection.ops.sequence_reset_sql(no_style(), [Box, Call]):
                cursor.execute(statement)
        for name, level in LEVELS.items():
            User.objects.get(username=name).set_level(level)
        _add_exemplars()
    elif not Collection.objects.filter(pk=1, name=FIRST_COLLECTION).exists():
        sys.exit("This database is neither empty nor one that the benchmark has filled.")


@contextmanager
def filling() -> Iterator[Any]:
    """A cursor that checks no foreign keys. Indexes are made afterwards, which is several times faster."""
    with connection.cursor() as cursor, connection.constraint_checks_disabled():
        with transaction.atomic():
            if ON_POSTGRESQL:
                cursor.execute("SET LOCAL session_replication_role = replica; SET LOCAL work_mem = '500MB'")
                cursor.execute("SET LOCAL maintenance_work_mem = '500MB'; SET LOCAL jit = off")
            listed = "indexname, indexdef FROM pg_indexes" if ON_POSTGRESQL else "name, sql FROM sqlite_master"
            cursor.execute(f"SELECT {listed} {'WHERE schemaname = current_schema' * ON_POSTGRESQL}")
            indexes = [(name, sql) for name, sql in cursor.fetchall() if (sql or "").startswith("CREATE INDEX")]
            for name, _ in indexes:
                cursor.execute(f'DROP INDEX "{name}"')
            yield cursor
            for _, sql in indexes:
                cursor.execute(sql)
        # PostgreSQL does this by itself, and SQLite never does.
        if ON_POSTGRESQL:
            cursor.execute("VACUUM ANALYZE")


def add_people_and_labels() -> None:
    User.objects.bulk_create(User(username=f"person-{n}") for n in range(1, PEOPLE + 1))
    Station.objects.bulk_create(Station(name=f"Station {n}") for n in range(1, STATIONS + 1))
    StorageFolder.objects.create(name="nowhere", location="nowhere")
    Pod.objects.named(PODS)
    catalog = Catalog.objects.create(name="Benchmark catalog")
    for label in [catalog.label_named(f"N{n}") for n in range(1, TYPES + 1)][:5]:
        catalog.label_named(label.name, "i")


def add_tapes(shaped: Any) -> None:
    """`shaped(model)` is the model as the database has it.

    The collections are not flagged as simulated, since the pages would then leave them out of their figures.
    """
    collections = shaped(Collection).objects
    collections.create(name=FIRST_COLLECTION, time_zone="America/Vancouver")
    collections.create(name="Benchmark recorders")
    collections.create(name="Benchmark, private", private=True).members.add(1)
    collections.create(name="Benchmark catalog (catalog)", clips_of_id=1)
    tapes = [_tape(n) for n in range(1, RECORDINGS + EXEMPLARS + 1)]
    if shaped(Recording) is not Recording:
        shaped(Recording).objects.bulk_create((shaped(Recording)(**tape) for tape in tapes), 1000)
        return
    starts = [tape.pop("starts_at") for tape in tapes]
    recordings = [Recording(**tape) for tape in tapes]
    for recording, start in zip(recordings, starts, strict=True):
        recording.first_segment.set_start(start)
    Recording.objects.bulk_create(recordings, 1000)


def _tape(n: int) -> dict[str, Any]:
    """The first collection has 20,000; the second 5,000; the third, which is private, the rest."""
    year, tape, side = 1980 + n // 667 if n <= 20_000 else 2010 + n % 15, str(n // 2 % 400), "AB"[n % 2]
    name = f"simulated-{year}-{tape}{side}-{n}.wav"
    return {
        **{"name": name, "path": name, "place": name, "storage_id": 1, "year": year, "tape": tape, "side": side},
        **{"frames": 2700 * 44_100, "rate": 44_100, "channels": 2, "duration_s": 2700, "sha256": f"{n:064}"},
        "collection_id": 1 + (n > 20_000) + (n > 25_000) + (n > RECORDINGS),
        "damage": "" if n % 500 else "Cut off.",
        "starts_at": datetime(year, 1, 2, tzinfo=UTC) + timedelta(n * 7919 % 3600 / 10) if n % 10 else None,
        "deleted": n % 1000 == 999,
    }


def _add_exemplars() -> None:
    types, pods = list(Catalog.objects.get().labels.filter(parent=None)), Pod.objects.named(PODS)
    for n, clip in enumerate(Recording.objects.filter(pk__gt=RECORDINGS)):
        box = Box(start_s=0, end_s=2, label=types[n % TYPES], status=Status.VERIFIED)
        add_imported(clip, [(box, [pods[n % len(pods)]])], None)
        Exemplar.objects.create(box=box, label=box.label)
