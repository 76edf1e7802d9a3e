"""The interface through which a site finds calls and scores them."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from analysis.detection.classifier import Classifier, Sound
from analysis.detection.scanner import LIKELY, Detection, Scanner


@dataclass(frozen=True)
class Detector:
    """A way to find and score calls. A scan that one name and version began is never carried on by another."""

    name: str
    version: int
    scanner: Callable[[int, float], Scanner]
    """Makes a scanner for a sample rate, from a time on."""
    classifier: Classifier | None = None

    def __str__(self) -> str:
        return f"{self.name} {self.version}"

    def trained(self, arrays: bytes) -> "Detector":
        """A detector that finds the same boxes, and scores them by a stored classifier."""
        return replace(self, classifier=Classifier.from_bytes(arrays))

    def scored(self, found: list[Detection]) -> list[Detection]:
        if self.classifier is None or not found:
            return found
        chances = self.classifier.probabilities([each.traits for each in found], [each.score for each in found])
        return [
            replace(each, score=score, other_sound=each.other_sound if score < LIKELY else "")
            for each, score in zip(found, chances[:, Sound.ORCA].round(3).tolist(), strict=True)
        ]


DETECTOR = Detector("ridges", 4, Scanner)
