"""The contours of a type's verified calls, overlaid: for its page, and as a figure for a paper."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self
from uuid import UUID

from django.db import transaction
from django.utils.text import slugify

from annotations.calls.models import Call
from annotations.core.figures import DARK, JournalFigure
from annotations.dialects.wording import counted
from annotations.matching.contours import Points, contours_of
from annotations.matching.requests import request_traces
from annotations.people.models import Visitor
from annotations.vocabulary.models import Label

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_COUNTED = 1000
MOST_CONTOURS = 60
MOST_POINTS = 100
GAP_S = 0.05
"""The longest silence across which a voice's line is drawn."""
SIDE = 1000
"""The side of the square that contours are drawn in, which the page stretches."""


@dataclass(frozen=True)
class VoiceLine:
    """One voice of one call, from the start of the call's first voice."""

    call: UUID | None
    voice: str
    points: Points

    def runs(self) -> list[Points]:
        """Its points, parted at each silence."""
        runs: list[Points] = []
        for point in self.points:
            if not runs or point[0] - runs[-1][-1][0] > GAP_S:
                runs.append([])
            runs[-1].append(point)
        return runs

    def path(self, length_s: float, top_hz: float) -> str:
        """As an SVG path."""
        step = math.ceil(len(self.points) / MOST_POINTS)
        return "".join(
            "M" + " ".join(f"{SIDE * time_s / length_s:.0f},{SIDE * (1 - hz / top_hz):.0f}" for time_s, hz in run)
            for run in ([*run[::step], run[-1]] for run in self.runs())
        )


@dataclass(frozen=True)
class ContourSpread:
    label: Label
    verified: list[int]
    """The ids of the latest verified calls."""
    calls: list[Call]
    """An even choice of those."""
    lines: list[VoiceLine]
    untraced: int

    @classmethod
    def of(cls, label: Label, visitor: Visitor) -> Self:
        """Calls that nobody has opened have no contour yet, and are queued for tracing."""
        verified = Call.objects.visible_to(visitor).references().filter(label__in=label.with_subtypes())
        ids = list(verified.order_by("-pk").values_list("pk", flat=True)[:MOST_COUNTED])
        drawn = verified.analysable().filter(pk__in=ids[:: math.ceil(len(ids) / MOST_CONTOURS) or 1])
        calls = list(drawn.select_related("recording__collection").order_by("pk"))
        contours = contours_of(calls)
        with transaction.atomic():
            request_traces(untraced := [call.pk for call in calls if call.pk not in contours])
        lines = []
        for call in (call for call in calls if call.pk in contours):
            contour = contours[call.pk].corrected()
            voices = {name: points for name, points in (("low", contour.low), ("high", contour.high)) if points}
            start_s = min((points[0][0] for points in voices.values()), default=0)
            for name, points in voices.items():
                lines.append(VoiceLine(call.lead_id, name, [[time_s - start_s, hz] for time_s, hz in points]))
        return cls(label, ids, calls, lines, len(untraced))

    @property
    def voiced(self) -> int:
        """How many calls have a line."""
        return len({line.call for line in self.lines})

    @property
    def length_s(self) -> float:
        return 1.03 * max([0.1, *(line.points[-1][0] for line in self.lines)])

    @property
    def top_hz(self) -> float:
        return 1.08 * max([500, *(hz for line in self.lines for _, hz in line.points)])

    def figure(self) -> JournalFigure:
        title = f"Contours of {counted(self.voiced, 'verified call')} of {self.label}. High voices are dashed."
        simulated = any(call.recording.collection.simulated for call in self.calls)
        name = slugify(f"{self.label} all contours")
        return JournalFigure(name, title, self._draw, self._rows, (5, 3.4), simulated)

    def _draw(self, figure: "Figure") -> None:
        axes = figure.subplots()
        for line in self.lines:
            for run in line.runs():
                times_s, khz = [time_s for time_s, _ in run], [hz / 1000 for _, hz in run]
                axes.plot(times_s, khz, "--" if line.voice == "high" else "-", color=DARK, linewidth=0.6, alpha=0.5)
        axes.set(xlabel="Time (s)", ylabel="Frequency (kHz)", xlim=(0, self.length_s), ylim=(0, self.top_hz / 1000))

    def _rows(self) -> Iterator[list[Any]]:
        yield ["call", "voice", "time_s", "frequency_hz"]
        for line in self.lines:
            yield from ([str(line.call), line.voice, round(time_s, 4), round(hz, 1)] for time_s, hz in line.points)
