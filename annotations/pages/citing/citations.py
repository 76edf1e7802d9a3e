"""The words that cite a moment, a call, a segment or an encounter."""

from dataclasses import dataclass
from typing import Self

from annotations.calls.models import Call
from annotations.core.errors import Refused
from annotations.pages.citing.addresses import lasting_path
from annotations.presence.models import Encounter
from annotations.recordings.models import Recording, Segment
from annotations.recordings.templatetags.lengths import offset


@dataclass(frozen=True)
class Citation:
    what: str
    """Such as "Call"."""
    path: str
    recording: Recording
    start_s: float
    end_s: float | None = None
    channel: int = 1

    @classmethod
    def of_moment(cls, recording: Recording, at_s: float, channel: int) -> Self:
        return cls("Sound", lasting_path(recording, at_s, None, channel), recording, at_s, None, channel)

    @classmethod
    def of_segment(cls, segment: Segment, channel: int) -> Self:
        place = (segment.recording, segment.start_s, segment.end_s, channel)
        return cls("Part" if segment.recording.cuts_s else "Recording", lasting_path(*place), *place)

    @classmethod
    def of_call(cls, call: Call) -> Self:
        place = (call.recording, call.start_s, call.end_s, call.channel)
        return cls("Call", lasting_path(*place, call=call.lead_id), *place)

    @classmethod
    def of_encounter(cls, encounter: Encounter) -> Self:
        """It is cited by its first call."""
        if encounter.anchor is None or encounter.anchor.deleted:
            raise Refused("This encounter has no sound to cite now.")
        place = (encounter.anchor, encounter.first_call_s, None, encounter.anchor_channel)
        return cls("Encounter", lasting_path(*place, encounter=encounter.pk), *place)

    @property
    def offset(self) -> str:
        """Where it is in the file."""
        start, end = (offset(each or 0, 1) for each in (self.start_s, self.end_s))
        return start if self.end_s is None else f"{start}–{end}"

    @property
    def date(self) -> str:
        """When it was, as exactly as that is known. The year that a tape is filed under is no date."""
        return str(self.recording.segment_at(self.start_s).start_at(self.start_s, self.channel))

    @property
    def station(self) -> str:
        return self.recording.segment_at(self.start_s).station_names[self.channel - 1]

    def text(self, site: str) -> str:
        """The whole citation. `site` is the address that its path follows."""
        recording, collection = self.recording, self.recording.collection
        tape = [recording.tape and f"tape {recording.tape}", recording.side and f"side {recording.side}"]
        if recording.tape and recording.year:
            tape[0] += f" of {recording.year}"
        source = [collection.name + " (simulated)" * collection.simulated, *tape, f"file {recording.name}"]
        source += [f"channel {self.channel}"] * (recording.channels > 1)
        sentences = [
            " ".join(collection.credit.split()),
            ", ".join(filter(None, source)),
            f"{self.what} {'from' if self.what == 'Encounter' else 'at'} {self.offset}",
            ", ".join(filter(None, [self.station, self.date if self.date != "Undated" else "date unknown"])),
            collection.licence and f"Licence: {collection.licence}",
        ]
        return " ".join(
            [*(f"{each[0].upper()}{each[1:].rstrip('.')}." for each in sentences if each), site + self.path]
        )
