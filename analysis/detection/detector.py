"""The interface through which a site finds calls and scores them."""

from collections.abc import Callable
from dataclasses import dataclass

from analysis.detection.scanner import Scanner


@dataclass(frozen=True)
class Detector:
    """A way to find and score calls. A scan that one name and version began is never carried on by another."""

    name: str
    version: int
    scanner: Callable[[int, float], Scanner]
    """Makes a scanner for a sample rate, from a time on."""

    def __str__(self) -> str:
        return f"{self.name} {self.version}"


DETECTOR = Detector("ridges", 4, Scanner)
