"""The time that presence and encounter pages take with five station-years and 4,000,000 calls, on PostgreSQL.

Rows are simulated: five-minute files without audio, and whales for four hours in every twenty. Half of the calls have a
suggested type. The workers' own code counts them, and requests go through all of Django in this process.
"""

import argparse
import os
import statistics
import tempfile
import time
from contextlib import ExitStack
from datetime import UTC, datetime

from tests.sites import PostgreSQL

FILES, CALLS_PER_FILE, TYPES = 105_120, 38, 26
START = datetime(2021, 1, 1, tzinfo=UTC)


def fill(stations: int) -> None:
    from django.db import connection
    from django.db.models import NOT_PROVIDED, Model

    from annotations.calls.models import Box, Call
    from annotations.detection.models import Scan
    from annotations.matching.models import Prediction
    from annotations.recordings.models import (
        ChannelStation,
        Collection,
        Deployment,
        Recording,
        Segment,
        Station,
        StorageFolder,
    )
    from annotations.vocabulary.models import Catalog, Pod

    def insert(model: type[Model], source: str, /, **given: object) -> None:
        """Columns that are not given get their defaults."""
        others = [x for x in model._meta.local_fields if x.column not in given and not (x.primary_key or x.null)]
        others = [field for field in others if field.has_default() or field.db_default is NOT_PROVIDED]
        columns = ", ".join(f'"{name}"' for name in (*given, *(field.column for field in others)))
        values = ", ".join([*map(str, given.values()), *["%s"] * len(others)])
        defaults = [field.get_db_prep_save(field.get_default(), connection) for field in others]
        connection.cursor().execute(
            f"INSERT INTO {model._meta.db_table} ({columns}) SELECT {values} {source}", defaults
        )

    collection = Collection.objects.create(name="Moorings", time_zone="America/Vancouver")
    catalog, storage = Catalog.objects.create(name="Southern Residents"), StorageFolder.objects.create(name="nowhere")
    labels = [catalog.label_named(f"S{number}") for number in range(TYPES)]
    for number, label in enumerate(labels):
        label.pods.set(Pod.objects.named(["J", "L", "KL"][number % 3]))
    for number in range(stations):
        station = Station.objects.create(name=f"Station {number}", latitude=48.5, longitude=-123.2)
        Deployment.objects.create(collection=collection, station=station)
    connection.cursor().execute("SET session_replication_role = replica; SET synchronous_commit = off")
    files, tapes = f"FROM generate_series(0, {stations * FILES - 1}) n", "FROM recordings_recording"
    starts_at = f"'{START}'::timestamptz + mod(n, {FILES}) * interval '5 min'"
    sound = {
        "frames": 9_600_000,
        "rate": 32_000,
        "channels": 1,
        "duration_s": 300,
        "year": START.year,
        "added_at": "now()",
    }
    insert(Recording, files, id="n", collection_id=collection.pk, storage_id=storage.pk, usable_measured=True, **sound)
    insert(Segment, files, id="n", recording_id="n", end_s=300, precision="'second'", starts_at=starts_at, drift_s=0)
    place = f"1 + id / {FILES}"
    insert(ChannelStation, tapes, recording_id="id", segment_id="id", channel=1, station_id=place, deployment_id=place)
    insert(Scan, tapes, recording_id="id", stage="'done'")
    calls = f"{tapes}, generate_series(0, {CALLS_PER_FILE - 1}) n WHERE mod(id, 240) < 49"
    bounds = {"start_s": "7 * n", "end_s": "7 * n + 1.5", "score": "0.5 + random() / 2", "status": "'proposed'"}
    insert(Call, calls, recording_id="id", lead_id="gen_random_uuid()", **bounds)
    same = {name: name for name in ("recording_id", "start_s", "end_s", "score")}
    made = {"source": "'detector'", "kind": "'detected'", "created_at": "now()", "updated_at": "now()"}
    insert(Box, "FROM calls_call", call_id="id", uuid="lead_id", **same, **made)
    guess = f"{labels[0].pk} + mod(3 * mod(id, 8) + recording_id / 240, {TYPES})"
    insert(Prediction, "FROM calls_call WHERE mod(id, 16) < 8", call_id="id", call_type_id=guess, confidence=0.7)
    connection.cursor().execute("ANALYZE")
    print(f"{Recording.objects.count():,} files, {Call.objects.count():,} calls")


def count() -> None:
    from django.db import connection

    from annotations.presence.hours.places import places_in
    from annotations.presence.refresh import refresh
    from annotations.recordings.deployments.coverage import count_coverage
    from annotations.recordings.models import Collection, Recording

    for first_id in range(0, Recording.objects.count(), 5000):
        count_coverage(Recording.objects.filter(pk__range=(first_id, first_id + 4999)))
    began, first, places = time.perf_counter(), START.timestamp(), places_in(Collection.objects.all())
    for place in places:
        for day in range(365):
            refresh(place, (first + 86_400 * day, first + 86_400 * (day + 1)))
            if day in (5, 50):
                connection.cursor().execute("ANALYZE presence_hour, presence_count, presence_bout, presence_encounter")
    print(f"counting a station-year: {(time.perf_counter() - began) / len(places):.0f} s")
    connection.cursor().execute("ANALYZE")
    began = time.perf_counter()
    refresh(places[0], (first + 3600, first + 7200))
    print(f"counting a busy hour again: {1000 * (time.perf_counter() - began):.0f} ms")


def measure(rounds: int) -> None:
    from django.test import Client

    from annotations.people.models import Level, User
    from annotations.presence.models import Encounter
    from annotations.vocabulary.models import Label
    from benchmarks.speed.scale_timing import processor_s

    expert, client = User.objects.get_or_create(username="expert")[0], Client(HTTP_HOST="localhost")
    expert.set_level(Level.EXPERT)
    client.force_login(expert)
    subjects = ("pod:J", "ecotype:Southern+Resident", f"type:{Label.objects.get(name='S3').pk}")
    for url in (
        *(f"/presence/?month=2021-07&of={subject}" for subject in ("", *subjects)),
        f"/presence/hour/{START.timestamp():.0f}/",
        "/api/presence/doubtful/",
        "/api/presence/marks/?deployment=1&from=2021-01-01T00:00Z&to=2022-01-01T00:00Z",
        *(f"/presence/{by}.svg?first=2015-01-01&last=2024-12-31" for by in ("grid", "day", "month", "hour")),
        *(
            "/",
            "/recordings/",
            "/recordings/?year=2021",
            "/recordings/tapes/",
            "/collections/1/",
            "/search/",
            "/review/",
            "/detection/",
        ),
        "/deployments/",
        "/deployments/1/",
        "/encounters/",
        "/encounters/?pod=J&first=2021-06-01&page=9",
        Encounter.objects.order_by("-calls")[0].get_absolute_url(),
    ):
        times, used = [], []
        for _ in range(rounds + 1):
            began, before_s = time.perf_counter(), processor_s()
            assert client.get(url).status_code < 400, url
            times.append(1000 * (time.perf_counter() - began))
            used.append(1000 * (processor_s() - before_s))
        print(f"{statistics.median(times[1:]):5.0f} ms, {statistics.median(used[1:]):5.0f} of processor time  {url}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--database", metavar="URL", help="an empty one, or one that it filled; default: its own")
    parser.add_argument("--stations", type=int, default=5)
    parser.add_argument("--rounds", type=int, default=10)
    options = parser.parse_args()
    with ExitStack() as stack:
        home = stack.enter_context(tempfile.TemporaryDirectory())
        url = options.database or stack.enter_context(PostgreSQL().start()).url
        os.environ.update(ORCHIVE_HOME=home, DATABASE_URL=url, DJANGO_SETTINGS_MODULE="orchive.settings")
        os.environ.update(REDIS_URL="", ORCHIVE_URL="")
        import orchive.wsgi  # noqa: F401
        from annotations.core.database import prepare_site
        from annotations.presence.models import Hour
        from annotations.recordings.models import Station

        prepare_site()
        if not Station.objects.exists():
            fill(options.stations)
        if not Hour.objects.exists():
            count()
        measure(options.rounds)


if __name__ == "__main__":
    main()
