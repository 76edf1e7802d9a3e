"""One recording's calls as a Praat TextGrid."""

from collections.abc import Iterator
from typing import Any

from praatio.utilities.textgrid_io import getTextgridAsStr

from annotations.exchange.exporting.export import CallRow
from annotations.exchange.exporting.tables import whole_label
from annotations.recordings.models import Recording

INTERVALS, POINTS = "IntervalTier", "TextTier"


def textgrid(recording: Recording, calls: Iterator[CallRow]) -> Iterator[bytes]:
    """A recording's calls as a Praat TextGrid.

    Nothing in a tier may overlap, so a channel gets as many as it needs. An interval with no text is no call.
    """
    lanes: dict[tuple[int, str], list[list[Any]]] = {}
    end_s = recording.duration_s
    for call in sorted(calls, key=lambda call: call["start_s"]):
        start_s, text = call["start_s"], " ".join(whole_label(call, never_empty=True).split())
        kind, entry = (
            (INTERVALS, (start_s, call["end_s"], text)) if call["end_s"] > start_s else (POINTS, (start_s, text))
        )
        here = lanes.setdefault((call["channel"], kind), [])
        free = next((lane for lane in here if lane[-1][0] < start_s and lane[-1][-2] <= start_s), None)
        here.append([entry]) if free is None else free.append(entry)
        end_s = max(end_s, call["end_s"])
    tiers = [
        {"class": kind, "name": _name(channel, kind, number), "xmin": 0, "xmax": end_s, "entries": lane}
        for (channel, kind), here in sorted((lanes or {(1, INTERVALS): [[]]}).items())
        for number, lane in enumerate(here, 1)
    ]
    yield getTextgridAsStr({"xmin": 0, "xmax": end_s, "tiers": tiers}, "long_textgrid", True).encode()


def _name(channel: int, kind: str, number: int) -> str:
    return f"channel {channel}{' instants' * (kind == POINTS)}{f' ({number})' * (number > 1)}"
