"""Adding many files: they are read on several cores, and the new ones are stored together.

Threads serve, since hashing, decoding and transforming all let go of the interpreter's lock, and they start at once.
"""

import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import suppress
from itertools import groupby, islice
from typing import NamedTuple, TypeAlias

from django.db import InterfaceError, OperationalError

from annotations.core.processes import lower_priority
from annotations.core.query_planner import analyse_tables
from annotations.recordings.ingest.files import settle
from annotations.recordings.ingest.incoming import IncomingFile, IngestOptions, IngestResult
from annotations.recordings.ingest.new_files import add_new
from annotations.recordings.models import Recording
from annotations.recordings.storage import locations
from annotations.recordings.storage.buckets import AudioPath
from annotations.recordings.storage.derived_files import AudioFacts, DerivedFiles

FILES_AT_ONCE = 100
STORE_EVERY_S = 1.0
AHEAD_FOR_EACH_THREAD = 8

_Entry: TypeAlias = IncomingFile | IngestResult
"""A file that is on its way, or that has been refused already."""


class FoundFile(NamedTuple):
    path: AudioPath
    root: AudioPath | None
    """The folder that it was found under."""


def ingest_files(
    found: Iterable[FoundFile],
    options: IngestOptions,
    *,
    threads: int = 1,
    starting: Callable[[AudioPath], object] = lambda _: None,
) -> Generator[list[IngestResult], None, None]:
    """Add files where they lie, and every second or so yield the results of those that are stored, in their order.

    `starting` is told of each file before it is read. A file that fails is refused, and holds up no other.
    """
    reader, batch, stored_at = _Reader(), list[_Entry](), time.monotonic()
    entries = (_announced(entry, starting) for entry in _looked_up(found, options))
    for entry in reader.in_threads(entries, threads) if threads > 1 else map(reader.read, entries):
        batch.append(entry)
        if len(batch) == FILES_AT_ONCE or time.monotonic() - stored_at >= STORE_EVERY_S:
            yield _store(batch)
            reader.forget(batch)
            batch, stored_at = [], time.monotonic()
    if batch:
        yield _store(batch)


def _looked_up(found: Iterable[FoundFile], options: IngestOptions) -> Iterator[_Entry]:
    """Each file with the recordings that were added from its path, which one query finds for many."""
    rest = iter(found)
    while some := [_entry(each, options) for each in islice(rest, FILES_AT_ONCE)]:
        files = [each for each in some if isinstance(each, IncomingFile)]
        earlier = locations.recordings_at_each([each.file for each in files])
        for incoming in files:
            incoming.earlier = earlier[incoming.file]
        yield from some


def _entry(found: FoundFile, options: IngestOptions) -> _Entry:
    try:
        return IncomingFile(found.path, found.root, options)
    except Exception as error:
        return IngestResult.refusal(error)


def _announced(entry: _Entry, starting: Callable[[AudioPath], object]) -> _Entry:
    if isinstance(entry, IncomingFile):
        starting(entry.file)
    return entry


class _Reader:
    """Hashes files, and reads through those that look new. It makes no query, so threads can share it."""

    def __init__(self) -> None:
        self._facts: dict[str, AudioFacts] = {}
        self._stopping = threading.Event()

    def read(self, entry: _Entry) -> _Entry:
        if isinstance(entry, IngestResult):
            return entry
        try:
            if not entry.hash_on_record:
                files = DerivedFiles(entry.sha256)
                with files.lock():
                    entry.facts = self._facts.get(entry.sha256)
                    if not files.summary.exists():
                        self._facts[entry.sha256], _ = entry.read(self._stop_if_asked), entry.origin
        except Exception as error:
            return IngestResult.refusal(error)
        return entry

    def in_threads(self, entries: Iterable[_Entry], threads: int) -> Iterator[_Entry]:
        """Each entry in its turn, once it has been read."""
        pool, ahead = ThreadPoolExecutor(threads, initializer=lower_priority), deque[Future[_Entry]]()
        try:
            for entry in entries:
                ahead.append(pool.submit(self.read, entry))
                if len(ahead) > AHEAD_FOR_EACH_THREAD * threads:
                    yield ahead.popleft().result()
            while ahead:
                yield ahead.popleft().result()
        finally:
            self._stopping.set()
            pool.shutdown(cancel_futures=True)

    def forget(self, stored: Iterable[_Entry]) -> None:
        for entry in stored:
            if isinstance(entry, IncomingFile):
                self._facts.pop(entry.sha256, None)

    def _stop_if_asked(self, progress: float) -> None:
        if self._stopping.is_set():
            raise CancelledError


def _store(batch: list[_Entry]) -> list[IngestResult]:
    """Add the files that are plainly new together, and settle each of the others by itself."""
    analyse_tables()
    files = [each for each in batch if isinstance(each, IncomingFile)]
    taken = set(Recording.objects.filter(sha256__in=[each.sha256 for each in files]).values_list("sha256", flat=True))
    new = set[IncomingFile]()
    for incoming in files:
        if incoming.facts and not incoming.earlier and incoming.sha256 not in taken:
            new.add(incoming)
        taken.add(incoming.sha256)
    results: list[IngestResult] = []
    for are_new, group in groupby(batch, lambda entry: isinstance(entry, IncomingFile) and entry in new):
        entries = list(group)
        together = _add_together([x for x in entries if isinstance(x, IncomingFile)]) if are_new else None
        results += together or map(_settle_alone, entries)
    return results


def _add_together(files: list[IncomingFile]) -> list[IngestResult] | None:
    """None if that fails. Each is then tried alone, which shows whose fault it was."""
    with suppress(Exception):
        return add_new(files)
    return None


def _settle_alone(entry: _Entry) -> IngestResult:
    try:
        return entry if isinstance(entry, IngestResult) else settle(entry)
    except (OperationalError, InterfaceError):
        raise
    except Exception as error:
        return IngestResult.refusal(error)
