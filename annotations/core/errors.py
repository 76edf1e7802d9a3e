"""Refusals that the API, the pages and the commands each show in their own way."""

from collections.abc import Iterable
from typing import Any


class Refused(Exception):
    """The input cannot be used. The message says why, in words for the person who gave it."""


class Conflict(Refused):
    """Somebody has changed the thing since it was last seen. `current` is how it now stands, where that is known."""

    def __init__(self, message: str, current: Any = None) -> None:
        super().__init__(message)
        self.current = current


class UnusableFilter(Refused):
    """Some of an address's parameters make no sense. A page can be shown without those that `names` lists."""

    def __init__(self, message: str, names: Iterable[str]) -> None:
        super().__init__(message)
        self.names = set(names)


class Unavailable(Exception):
    """Something that the server needs is out of reach for now, such as an audio folder or free disk space."""


def unexpected(error: Exception) -> str:
    """The words for a fault in the code or a library, which costs one input and never the rest of its batch."""
    return f"an unexpected {type(error).__name__} stopped it: {error}"
