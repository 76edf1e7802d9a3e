"""Reading files through on several cores, before their turn comes to be added one by one.

Threads serve, since hashing, decoding and transforming all let go of the interpreter's lock, and they start at once.
"""

import threading
from collections import deque
from collections.abc import Container, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Self

from annotations.core.processes import lower_priority
from annotations.recordings.ingest.files import delete_unused_derived_files, hashes_on_record
from annotations.recordings.storage.buckets import AudioPath
from annotations.recordings.storage.derived_files import AudioFacts, DerivedFiles
from annotations.recordings.storage.fingerprints import Fingerprint, hash_of

AHEAD_FOR_EACH_THREAD = 8


class ReadAhead:
    """Hashes files and builds their derived files in threads, ahead of `ingest_file`.

    It only saves time: `ingest_file` reads again whatever is not in `facts`, and says what is wrong with it.
    """

    def __init__(self, threads: int) -> None:
        self.facts: dict[str, AudioFacts] = {}
        """By hash, of the files whose derived files have been built."""
        self._threads, self._stopping = threads, threading.Event()
        self._pool = ThreadPoolExecutor(threads, initializer=lower_priority)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._stopping.set()
        self._pool.shutdown(cancel_futures=True)
        for sha256 in self.facts:
            with DerivedFiles(sha256).lock():
                delete_unused_derived_files({sha256})

    def in_turn(self, files: Iterable[AudioPath]) -> Iterator[AudioPath]:
        """Each file once it has been read."""
        if self._threads == 1:
            yield from files
            return
        ahead: deque[Future[AudioPath]] = deque()
        for file in files:
            ahead.append(self._pool.submit(self._read, file, hashes_on_record(file)))
            if len(ahead) > AHEAD_FOR_EACH_THREAD * self._threads:
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()

    def _read(self, file: AudioPath, on_record: Container[str]) -> AudioPath:
        with suppress(Exception):
            fingerprint = Fingerprint.of(file)
            if fingerprint.stamp in on_record:
                return file
            files = DerivedFiles(fingerprint.recall() or hash_of(file))
            with files.lock():
                if not files.summary.exists():
                    facts = files.build(file, self._stop_if_asked)
                    if Fingerprint.of(file) != fingerprint:
                        files.delete()
                        return file
                    self.facts[files.sha256] = facts
            fingerprint.remember(files.sha256)
        return file

    def _stop_if_asked(self, progress: float) -> None:
        if self._stopping.is_set():
            raise CancelledError
