"""Letting a caller keep the finished parts of a long analysis, so that it can be broken off and go on later."""

from collections.abc import Callable
from typing import Protocol, TypeVar

Part = TypeVar("Part")


class Once(Protocol):
    """Returns the result of `work`, which is JSON or an array, or else what it kept under `name` in an earlier run.

    It may end the analysis by raising.
    """

    def __call__(self, name: str, work: Callable[[], Part], /) -> Part: ...


def afresh(name: str, work: Callable[[], Part], /) -> Part:
    """The `Once` that keeps nothing."""
    return work()


def within(once: Once, whole: str) -> Once:
    """A `Once` for the parts of one part, whose names need then only differ from each other."""

    def nested(name: str, work: Callable[[], Part], /) -> Part:
        return once(f"{whole} {name}", work)

    return nested
