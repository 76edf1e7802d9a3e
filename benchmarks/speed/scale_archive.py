"""Fills an empty PostgreSQL site with a simulated archive of 27,000 tapes and 1,000,000 annotations. It has no audio.

Half of the annotations lie in order, tape after tape, as imports leave them, and half are scattered, as volunteers
leave them. A few types and people account for most. One tape has 5,000 boxes. Of what is derived from
annotations, only the tallies are built.
"""

import sys
from typing import Any

from django.db import connection

from annotations.calls.choices import Status
from annotations.calls.models import Box, Exemplar
from annotations.core.commands import prepare_site
from annotations.pages.tallying import rebuild_tallies
from annotations.people.models import Level, User
from annotations.recordings.models import Collection, Station, StorageFolder
from annotations.vocabulary.models import Catalog, Label, Pod

RECORDINGS = 27_000
ANNOTATIONS = 1_000_000
CROWDED = 5_000
"""The boxes on the tape with id 1."""
PEOPLE = 300
TYPES = 40
EXEMPLARS = 4 * TYPES
PODS = ("A1", "A4", "A5", "B", "C", "D", "G", "I11", "R", "W")
STATIONS = 8
FIRST_COLLECTION = "Benchmark tapes"

# The first collection has 20,000 tapes; the second 5,000; the third, which is private, the rest.
RECORDINGS_SQL = """
INSERT INTO recordings_recording (collection_id, name, storage_id, path, sha256, frames, rate, channels, duration_s,
    damage, decoded, starts_at, start_is_local, year, tape, side, place, added_at, deleted)
SELECT CASE WHEN n <= 20000 THEN 1 WHEN n <= 25000 THEN 2 WHEN n <= %(recordings)s THEN 3 ELSE 4 END,
    name, 1, name, md5(name) || md5(name), 2700 * 44100, 44100, 2, 2700,
    CASE WHEN n %% 500 = 0 THEN 'Cut off.' ELSE '' END, false,
    CASE WHEN n %% 10 > 0 THEN make_timestamptz(year, 1, 2, 0, 0, 0, 'UTC') + random() * interval '360 days' END,
    false, year, tape, side, name, now(), n %% 1000 = 999 AND n <= %(recordings)s
FROM generate_series(1, %(recordings)s + %(exemplars)s) n,
    LATERAL (SELECT CASE WHEN n <= 20000 THEN 1980 + n / 667 ELSE 2010 + n %% 15 END AS year,
        (n / 2 %% 400)::text AS tape, CASE n %% 2 WHEN 0 THEN 'A' ELSE 'B' END AS side) origin,
    LATERAL (SELECT format('simulated-%%s-%%s%%s-%%s.wav', year, tape, side, n) AS name) named
"""
STATIONS_SQL = """
INSERT INTO recordings_channelstation (recording_id, channel, station_id)
SELECT id, channel, 1 + (id + channel) %% %(stations)s FROM recordings_recording, generate_series(1, 2) channel
"""
# Every fifth tape is left untouched.
ANNOTATIONS_SQL = """
INSERT INTO calls_annotation (uuid, recording_id, channel, start_s, end_s, low_hz, high_hz, label_id, unsure, note,
    author_id, status, deleted, version, cursor, created_at, updated_at)
SELECT gen_random_uuid(), CASE WHEN n <= %(crowded)s THEN 1 ELSE 1 + tape + tape / 4 END, 1, start_s, start_s + 1.5,
    500, 9000, CASE WHEN random() < 0.95 THEN (%(labels)s)[1 + floor(random() ^ 3 * cardinality(%(labels)s))] END,
    random() < 0.05, '', 1 + floor(((tape * 7919 + n %% 3 * 104729) %% 1000 / 1000.0) ^ 3 * %(people)s),
    CASE WHEN verdict < 0.2 THEN 'verified' WHEN verdict < 0.22 THEN 'rejected' WHEN verdict < 0.23 THEN 'uncertain'
        ELSE 'unverified' END,
    random() < 0.02, 1, n, at, at
FROM (SELECT n, random() * 2690 AS start_s, random() AS verdict, now() - (%(annotations)s - n) * interval '1 min' AS at,
        floor(CASE WHEN n <= %(annotations)s / 2 THEN 2.0 * (n - 1) / %(annotations)s ELSE random() END
            * %(recordings)s * 0.8)::int AS tape
    FROM generate_series(1, %(annotations)s) n) drawn
"""
REST_SQL = """
INSERT INTO calls_annotation_pods (annotation_id, pod_id)
SELECT id, 1 + floor((recording_id * 31 %% 100 / 100.0) ^ 2 * %(pods)s) FROM calls_annotation WHERE random() < 0.3;
INSERT INTO calls_changecounter (recording_id, count) SELECT recording_id, max(cursor) FROM calls_annotation GROUP BY 1;
INSERT INTO calls_stretch (uuid, recording_id, author_id, created_at, deleted, channel, start_s, end_s)
SELECT gen_random_uuid(), id, 1, now(), false, 1, part * 900, part * 900 + 900
FROM recordings_recording, generate_series(0, 2) part WHERE id %% 5 = 2 OR id %% 5 = 3 AND part = 0;
INSERT INTO calls_note (uuid, recording_id, author_id, created_at, deleted, text)
SELECT gen_random_uuid(), id, 1, now(), false, 'Simulated note: boat noise, then calls ' || md5(id::text)
FROM recordings_recording WHERE id %% 3 = 0
"""


def prepare() -> None:
    """Fill an empty database, leave one that was filled before, and touch no other."""
    if not connection.introspection.table_names():
        prepare_site()
        _fill()
    elif not Collection.objects.filter(pk=1, name=FIRST_COLLECTION).exists():
        sys.exit("This database is neither empty nor one that the benchmark has filled.")


def _fill() -> None:
    """The collections are not flagged as simulated, since the pages would then leave them out of their figures."""
    User.objects.bulk_create(User(username=f"person-{n}") for n in range(1, PEOPLE + 1))
    Station.objects.bulk_create(Station(name=f"Station {n}") for n in range(1, STATIONS + 1))
    StorageFolder.objects.create(name="nowhere", location="nowhere")
    pods = Pod.objects.named(PODS)
    catalog = Catalog.objects.create(name="Benchmark catalog")
    types = [catalog.label_named(f"N{n}") for n in range(1, TYPES + 1)]
    for label in types[:5]:
        catalog.label_named(label.name, "i")
    Collection.objects.create(name=FIRST_COLLECTION, time_zone="America/Vancouver")
    Collection.objects.create(name="Benchmark recorders")
    private = Collection.objects.create(name="Benchmark, private", private=True)
    Collection.objects.create(name="Benchmark catalog (catalog)", clips_of=catalog)
    for name, level in (("person-1", Level.ANNOTATOR), ("person-2", Level.ADMIN)):
        User.objects.get(username=name).set_level(level)
    private.members.add(User.objects.get(username="person-1"))

    sizes: dict[str, Any] = {
        "recordings": RECORDINGS,
        "annotations": ANNOTATIONS,
        "crowded": CROWDED,
        "exemplars": EXEMPLARS,
        "people": PEOPLE,
        "stations": STATIONS,
        "pods": len(PODS),
        "labels": list(Label.objects.order_by("pk").values_list("pk", flat=True)),
    }
    with connection.cursor() as cursor:
        cursor.execute("SELECT setseed(0)")
        for statement in (RECORDINGS_SQL, STATIONS_SQL, ANNOTATIONS_SQL, REST_SQL):
            cursor.execute(statement, sizes)
        _add_exemplars(types, pods)
        cursor.execute("ANALYZE")
        rebuild_tallies()
        cursor.execute("VACUUM ANALYZE")


def _add_exemplars(types: list[Label], pods: list[Pod]) -> None:
    for n in range(EXEMPLARS):
        call = Box.objects.annotations().create(
            recording_id=RECORDINGS + 1 + n, start_s=0, end_s=2, label=types[n % TYPES], status=Status.VERIFIED
        )
        call.pods.add(pods[n % len(pods)])
        Exemplar.objects.create(box=call, label=call.label)
