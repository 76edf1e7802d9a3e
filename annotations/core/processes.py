"""Using the machine's cores. A new process imports this before Django is set up."""

import io
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.process import BaseProcess
from pathlib import Path

import psutil

MOST_WORKERS = 16
"""The most workers. More would mostly wait for the database's one writer, or for the disk."""
MEMORY_FOR_EACH = 10**9
"""The memory allowed for a worker: twice what one takes, which leaves room for the site."""
BULK_NICENESS = 10
_CONTAINER = Path("/sys/fs/cgroup")


def usable_cores() -> int:
    """How many workers suit this process's affinity mask, the memory, and a container's limits."""
    limits = [MOST_WORKERS, len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1]
    limits.append(psutil.virtual_memory().total // MEMORY_FOR_EACH)
    # Each of these is missing outside a container, or says "max".
    with suppress(OSError, ValueError):
        quota, period = map(int, (_CONTAINER / "cpu.max").read_text().split())
        limits.append(-(-quota // period))
    with suppress(OSError, ValueError):
        limits.append(int((_CONTAINER / "memory.max").read_text()) // MEMORY_FOR_EACH)
    return max(min(limits), 1)


def lower_priority() -> None:
    """Lower this process's priority, so that annotators go first.

    On Linux this holds for the calling thread and whatever it then starts.
    """
    if hasattr(os, "nice"):
        os.nice(max(BULK_NICENESS - os.nice(0), 0))


def write_utf8() -> None:
    """Have redirected output take any name. Windows would give it a code page that lacks the Ł of Łódź."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=stream.encoding if stream.isatty() else "utf-8", errors="backslashreplace")


def start_command(*arguments: str) -> BaseProcess:
    """Run one of the site's commands for as long as this process lives, even if it is killed."""
    process = multiprocessing.get_context("spawn").Process(target=_run_command, args=arguments, name=arguments[0])
    process.start()
    return process


def _run_command(*arguments: str) -> None:
    import django
    from django.core.management import call_command

    def die_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    # Out of the terminal's process group, Ctrl-C reaches the parent alone, which then stops its workers.
    if hasattr(os, "setpgrp"):
        os.setpgrp()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=die_with_parent, daemon=True).start()
    write_utf8()
    django.setup()
    call_command(*arguments)


class Pace:
    """The wait between looks at something that grows with the archive, so that looking takes little of a core."""

    MOST_BUSY = 0.05
    LONGEST_WAIT_S = 15

    def __init__(self, every_s: float, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self.wait_s = self._every_s = every_s

    @contextmanager
    def looking(self) -> Iterator[None]:
        started = self._clock()
        yield
        self.wait_s = max(self._every_s, min((self._clock() - started) / self.MOST_BUSY, self.LONGEST_WAIT_S))
