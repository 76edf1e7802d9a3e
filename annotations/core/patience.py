"""Whether the work in hand may take minutes, as a command's or a bulk job's may and a request's may not."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

_thread = threading.local()


def may_take_long() -> bool:
    return bool(getattr(_thread, "may_take_long", False))


@contextmanager
def taking_long(allowed: bool = True) -> Iterator[None]:
    """Set `may_take_long` for this thread alone."""
    before, _thread.may_take_long = may_take_long(), allowed
    try:
        yield
    finally:
        _thread.may_take_long = before
