"""What an expert says about an encounter: its bounds, its pods and ecotype, and field notes."""

import math
import re
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from django import forms
from django.db import transaction
from django.utils import timezone

from annotations.calls.models import LONGEST_NOTE, blinded_recordings
from annotations.core.errors import Conflict, Refused
from annotations.people.models import User
from annotations.presence.encounters.assembly import curated_at, curated_in
from annotations.presence.hours.places import StationInCollection
from annotations.presence.models import Encounter
from annotations.presence.off_timeline import place_of, refresh_recording
from annotations.presence.refresh import lock, refresh
from annotations.recordings.changes import record_change
from annotations.recordings.deployments.timeline import moment
from annotations.recordings.models import Change
from annotations.recordings.templatetags.lengths import offset
from annotations.vocabulary.models import LONGEST_LABEL_NAME
from annotations.vocabulary.pods import PodsField
from annotations.vocabulary.species import ecotype_in

FURTHEST_S = 7 * 86_400
SAID = ("pods", "ecotype", "notes")
_HELD = ("recording", "channel", "start_s", "end_s", "held_s", "fixed_start", "fixed_end")


class ClockField(forms.CharField):
    """Left as text, since an hour of autumn comes twice and only the encounter can say which is meant."""

    widget = forms.TextInput({"type": "datetime-local", "step": 1})

    def clean(self, value: Any) -> datetime | None:
        try:
            return datetime.fromisoformat(text).replace(tzinfo=None) if (text := super().clean(value)) else None
        except ValueError:
            raise forms.ValidationError("Give a date and a time.") from None


class OffsetField(forms.CharField):
    """A time in a file, as a tape's log writes it. It cleans to seconds."""

    def clean(self, value: Any) -> float | None:
        if not (text := super().clean(value)):
            return None
        if not re.fullmatch(r"(\d{1,4}:){1,2}[0-5]\d(\.\d+)?", text, re.ASCII):
            raise forms.ValidationError("Give minutes and seconds from the start of the file, such as 14:30.")
        return sum(float(part) * 60.0**place for place, part in enumerate(reversed(text.split(":"))))


class EncounterForm(forms.Form):
    pods = PodsField(required=False, label="Pods heard", help_text="Such as J, K. Its orca calls inherit them.")
    ecotype = forms.CharField(
        max_length=LONGEST_LABEL_NAME, required=False, widget=forms.TextInput({"list": "ecotypes"})
    )
    notes = forms.CharField(
        max_length=LONGEST_NOTE,
        required=False,
        label="Field notes",
        help_text="Everybody who can see the recordings can read these.",
        widget=forms.Textarea({"rows": 4}),
    )
    start = ClockField(required=False)
    end = ClockField(required=False)
    release = forms.BooleanField(required=False, label="Let the bounds follow the calls again")
    seen_start = ClockField(required=False, widget=forms.HiddenInput)
    seen_end = ClockField(required=False, widget=forms.HiddenInput)
    version = forms.IntegerField(widget=forms.HiddenInput)

    def __init__(self, data: Any, encounter: Encounter) -> None:
        self.encounter, self.zone = encounter, ZoneInfo(encounter.zone_name)
        edges = (math.floor(encounter.span[0]), math.ceil(encounter.span[1]))
        start, end = (
            f"{moment(x, self.zone):%Y-%m-%dT%H:%M:%S}" if encounter.is_on_timeline else offset(x) for x in edges
        )
        initial = {name: getattr(encounter, name) for name in (*SAID, "version")}
        initial |= {"pods": ", ".join(encounter.pods.split()), "start": start, "end": end}
        super().__init__(data, initial=initial | {"seen_start": start, "seen_end": end}, label_suffix="")
        for name in () if encounter.is_on_timeline else ("start", "end"):
            self.fields[name] = OffsetField(required=False, label=f"{name.capitalize()} in the file")
            self.fields[f"seen_{name}"] = OffsetField(required=False, widget=forms.HiddenInput)
        if not (encounter.fixed_start or encounter.fixed_end):
            self.fields["release"].widget = forms.HiddenInput()

    def clean_pods(self) -> str:
        return " ".join(sorted(self.cleaned_data["pods"]))

    def clean_ecotype(self) -> str:
        return ecotype_in(typed := self.cleaned_data["ecotype"], typed)

    def _corrected(self, name: str, near: float) -> float | None:
        """Only a bound that the person changed, since the encounter may have grown while the form was open."""
        typed = self.cleaned_data[name]
        if typed is None or typed == self.cleaned_data[f"seen_{name}"]:
            return None
        if isinstance(typed, float):
            return typed
        readings = (typed.replace(tzinfo=self.zone, fold=fold) - moment(near) for fold in (0, 1))
        seconds = round(near + min((x.total_seconds() for x in readings), key=abs), 3)
        if abs(seconds - near) > FURTHEST_S:
            raise Refused(f"Its {name} can move by at most a week at a time.")
        return float(seconds)

    @transaction.atomic
    def save(self, editor: User) -> None:
        encounter, data = self.encounter, self.cleaned_data
        seen, place = (encounter.is_on_timeline, encounter.station_id), place_of(encounter)
        lock(place)
        encounter.refresh_from_db()
        if seen != (encounter.is_on_timeline, encounter.station_id):
            raise Refused("This encounter's time or station has just been changed. Open it again.")
        was = encounter.span
        typed = self._corrected("start", was[0]), self._corrected("end", was[1])
        start, end = (old if new is None else new for old, new in zip(was, typed, strict=True))
        fixed = [each is not None for each in typed]
        if data["version"] != encounter.version:
            if (start, end) == was and all(data[name] == getattr(encounter, name) for name in SAID):
                return
            raise Conflict(f"{encounter.editor} has changed this encounter since you opened it, as is shown above.")
        curated = curated_at(place) if isinstance(place, StationInCollection) else curated_in(place)
        former = [edge for each in curated if each.pk == encounter.pk for edge in (each.start, each.end)]
        if not (encounter.calls or former):
            raise Refused("This encounter has lost its calls, or become part of another, since you opened it.")
        if end < start:
            raise Refused("It cannot end before it starts.")
        if any(each.pk != encounter.pk and each.start < end and each.end > start for each in curated if any(fixed)):
            raise Refused("These bounds reach into another encounter that an expert has worked on. Shorten that first.")
        sounds = place.sounds(start, end + 1e-3)
        if not sounds:
            raise Refused(
                f"{'The station' if encounter.is_on_timeline else 'Its segment'} has no sound between these times."
            )
        if blinded_recordings().filter(recording__in=[sound.recording for sound in sounds]).exists():
            raise Refused("A blind campaign is under way on its sound. It can be changed once that is opened.")
        encounter.recording_id, encounter.channel = sounds[0].recording, sounds[0].channels[0]
        encounter.start_s, encounter.end_s = sounds[0].clock.time_s(start), sounds[0].clock.time_s(end)
        encounter.held_s = max(encounter.start_s, sounds[0].clock.start_s)
        encounter.fixed_start = fixed[0] or (encounter.fixed_start and not data["release"])
        encounter.fixed_end = fixed[1] or (encounter.fixed_end and not data["release"])
        vars(encounter).update({name: data[name] for name in SAID})
        encounter.version, encounter.editor, encounter.edited_at = encounter.version + 1, editor, timezone.now()
        encounter.save(update_fields=[*_HELD, *SAID, "version", "editor", "edited_at"])
        if isinstance(place, StationInCollection):
            refresh(place, *((edge - 1, edge + 1) for edge in (*was, *former, start, end)))
        else:
            refresh_recording(sounds[0].recording)
        # Comments follow the new bounds in the pipeline.
        record_change(Change.CLOCK, [encounter.recording_id])
