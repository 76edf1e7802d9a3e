"""The processor time that a search takes among 1,000,000 simulated notes on 15,000 tape sides.

Words are drawn by Zipf's law, so the commonest is in most notes. One collection in fifty is public. The pipeline's own
step fills the index. Each time is the web process's and the database's together.
"""

import argparse
import os
import statistics
import string
import tempfile
import time
import uuid
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial

import numpy as np
import psutil

from tests.sites import PostgreSQL

SIDES, COLLECTIONS, VOCABULARY, WORDS_PER_NOTE = 15_000, 50, 20_000, 8
COMMON = ["the", "calls", "boat", "faint", "pod", "clicks", "noise", "north"]
RARE = "spyhopping"
SEARCHES = {
    "a rare word": {"q": RARE},
    "the commonest word": {"q": "the"},
    "six common words": {"q": " ".join(COMMON[:6])},
    "common words that never meet": {"q": "flood ebb"},
    "a common word on one tape": {"q": "12a boat"},
    "a common word in the last year": {"q": "the", "year": "2009"},
    "a common word on fifty scattered sides": {"q": "the", "status": "damaged"},
}


def fill(notes: int) -> None:
    from django.db import connection, transaction

    from annotations.calls.models import Note
    from annotations.core.inserting import insert
    from annotations.people.models import Level, User
    from annotations.recordings.models import Collection, Recording, StorageFolder
    from annotations.text_search.indexing import index_texts

    admin, storage = User.objects.create(username="admin"), StorageFolder.objects.create(name="nowhere")
    admin.set_level(Level.ADMIN)
    collections = [
        Collection.objects.create(name=f"Tapes {n}", private=n < COLLECTIONS - 1) for n in range(COLLECTIONS)
    ]
    sound = {"storage": storage, "frames": 1, "rate": 44_100, "channels": 1, "duration_s": 2700}
    sides = Recording.objects.bulk_create(
        Recording(
            name=f"{n % 500}A.wav", year=1980 + n // 500, collection=collections[n * COLLECTIONS // SIDES], **sound
        )
        for n in range(SIDES)
    )
    Recording.objects.filter(pk__in=[side.pk for side in sides[299::300]]).update(damage="simulated")
    rng = np.random.default_rng(0)
    made_up = ("".join(rng.choice(list(string.ascii_lowercase), rng.integers(3, 9))) for _ in range(VOCABULARY))
    words = np.array([*COMMON, *list(made_up)[len(COMMON) + 1 :], RARE])
    weights = 1 / np.arange(1, VOCABULARY + 1)
    drawn = rng.choice(VOCABULARY, (notes, WORDS_PER_NOTE), p=weights / weights.sum())
    with transaction.atomic():
        for first in range(0, notes, 50_000):
            some = range(first, min(first + 50_000, notes))
            texts = [" ".join([*words[drawn[n]], ("flood", "ebb")[n % 2]]) for n in some]
            columns: dict[str, list[object]] = {
                "recording": [sides[n * SIDES // notes].pk for n in some],
                "uuid": [uuid.uuid4() for _ in some],
            }
            insert(Note, {"text": texts, **columns}, author=admin.pk)
    connection.cursor().execute("ANALYZE")
    began = processor_s()
    for first in range(0, SIDES, 100):
        index_texts(Recording.objects.filter(pk__in=[side.pk for side in sides[first : first + 100]]))
    print(f"indexing {notes:,} notes: {processor_s() - began:.0f} s")
    connection.cursor().execute("ANALYZE")


def processor_s() -> float:
    """This process's processor time, and that of the PostgreSQL process which serves it."""
    from django.db import connection

    if connection.vendor == "sqlite":
        return time.process_time()
    return time.process_time() + sum(psutil.Process(connection.connection.get_backend_pid()).cpu_times()[:2])


def median_ms(work: Callable[[], object], rounds: int) -> float:
    times = []
    for _ in range(rounds + 1):
        began = processor_s()
        work()
        times.append(1000 * (processor_s() - began))
    return statistics.median(times[1:])


def measure(rounds: int) -> None:
    from django.contrib.auth.models import AnonymousUser
    from django.test import Client, RequestFactory

    from annotations.pages.browsing.recordings import RecordingFilters
    from annotations.people.models import User

    def search(query: dict[str, str], user: User | AnonymousUser) -> int:
        request = RequestFactory().get("/", query)
        request.user = user
        return len(RecordingFilters(request).texts.hits)

    for who, user in (("an admin", User.objects.get()), ("the public", AnonymousUser())):
        client = Client(HTTP_HOST="localhost")
        if isinstance(user, User):
            client.force_login(user)
        for name, query in SEARCHES.items():
            alone, page = (
                median_ms(work, rounds)
                for work in (partial(search, query, user), partial(client.get, "/recordings/", query))
            )
            print(f"{alone:4.0f} ms, with the whole page {page:4.0f} ms, {search(query, user):3} hits: {who}, {name}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--postgresql", action="store_true", help="start one, instead of using SQLite")
    parser.add_argument("--notes", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    with ExitStack() as stack:
        home = stack.enter_context(tempfile.TemporaryDirectory())
        url = stack.enter_context(PostgreSQL().start()).url if options.postgresql else ""
        os.environ.update(ORCHIVE_HOME=home, DATABASE_URL=url, DJANGO_SETTINGS_MODULE="orchive.settings")
        os.environ.update(REDIS_URL="", ORCHIVE_URL="")
        import orchive.wsgi  # noqa: F401
        from annotations.core.database import prepare_site

        prepare_site()
        fill(options.notes)
        measure(options.rounds)


if __name__ == "__main__":
    main()
