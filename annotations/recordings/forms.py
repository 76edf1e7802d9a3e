"""What experts can set on collections and recordings."""

from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

from django import forms
from django.db import transaction
from django.db.models import Max
from django.utils import timezone

from annotations.core.errors import Refused
from annotations.core.stale_forms import RefusesStale
from annotations.people.models import Level, User
from annotations.recordings.curation.corrections import apply_collection_stations, apply_collection_zone, name_stations
from annotations.recordings.curation.moves import forget_suggestions
from annotations.recordings.curation.publication import check_publishable, hidden_releases_warning
from annotations.recordings.deployments.forms import ClockTime
from annotations.recordings.deployments.time_zones import zone_choices, zone_name
from annotations.recordings.ingest.doubtful_starts import doubted_start
from annotations.recordings.ingest.names import YEARS
from annotations.recordings.models import Collection, Recording, StartSource
from annotations.recordings.segments.parts import is_in_the_future
from annotations.recordings.usable.period_marks import cover_newly_dated
from annotations.vocabulary.models import Catalog


class WithStations(forms.BaseForm):
    """A form with a station's name for each channel."""

    def add_stations(self, channels: int, names: list[str], help_text: str = "") -> None:
        self._stations = [f"station_{channel}" for channel in range(1, channels + 1)]
        for channel, name in enumerate([*names, *[""] * channels][:channels], 1):
            self.fields[f"station_{channel}"] = forms.CharField(
                label="Station" if channels == 1 else f"Station on channel {channel}",
                max_length=100,
                required=False,
                initial=name,
                help_text=help_text if channel == 1 else "",
            )

    def station_names(self) -> list[str]:
        return [" ".join(self.cleaned_data[field].split()) for field in self._stations]


class HidingReleases(forms.BaseForm):
    """A form that asks before it makes sound private which a release holds."""

    def ask_about_releases(self, warning: str) -> None:
        self._warning = warning
        if warning:
            self.fields["hide_releases"] = forms.BooleanField(
                label="If it becomes private, hide the releases that hold it", required=False, help_text=warning
            )

    def check_releases(self, *, becomes_private: bool) -> None:
        if becomes_private and self._warning and not self.cleaned_data.get("hide_releases"):
            self.add_error("hide_releases", "Nothing was changed. Tick this to go on.")


class NewCollectionForm(forms.ModelForm[Collection]):
    time_zone = forms.ChoiceField(
        choices=zone_choices, initial="UTC", help_text="For clock times, and for file names that state no zone."
    )

    class Meta:
        model = Collection
        fields = ["name", "credit", "licence", "time_zone", "private"]
        widgets: dict[str, Any] = {"credit": forms.Textarea({"rows": 2})}
        help_texts = {
            "credit": "Who made the recordings. It is shown wherever they are.",
            "private": "Only its members and the admins can see or hear a private collection.",
        }

    def __init__(self, *args: Any, editor: User, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.label_suffix = ""
        self.editor = editor

    def clean_name(self) -> str:
        name = " ".join(self.cleaned_data["name"].split())
        if Collection.objects.filter(name__iexact=name).exclude(pk=self.instance.pk).exists():
            raise forms.ValidationError("That name is taken.")
        return name

    def save_members(self, members: list[User]) -> None:
        """Set the members. An expert who edits a private collection stays one, so as not to be locked out."""
        stays = self.instance.private and self.editor.level < Level.ADMIN
        self.instance.members.set([*members, self.editor] if stays else members)


class CollectionForm(RefusesStale, WithStations, HidingReleases, NewCollectionForm):
    member_names = forms.CharField(
        label="Members",
        required=False,
        widget=forms.Textarea({"rows": 2}),
        help_text="User names, separated by commas or spaces. They keep the rights that they have elsewhere.",
    )

    class Meta(NewCollectionForm.Meta):
        fields = ["name", "description", "credit", "licence", "time_zone", "catalogs", "no_catalog", "private"]
        widgets = NewCollectionForm.Meta.widgets | {
            "description": forms.Textarea({"rows": 3}),
            "catalogs": forms.CheckboxSelectMultiple,
        }
        help_texts = NewCollectionForm.Meta.help_texts | {
            "catalogs": "The call types on offer. With none ticked, every real, published catalog applies.",
            "no_catalog": "With none ticked, the collection then has no catalog, as for an unknown population.",
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        collection = self.instance
        catalogs = Catalog.objects.all() if collection.simulated else Catalog.objects.filter(simulated=False)
        self.fields["catalogs"].queryset = catalogs.visible_to(self.editor)  # type: ignore[attr-defined]
        self.initial["member_names"] = ", ".join(sorted(member.username for member in collection.members.all()))
        self.ask_about_releases(
            "" if collection.private else hidden_releases_warning(collection.recordings.all(), self.editor)
        )
        self.add_stations(
            collection.recordings.aggregate(most=Max("channels"))["most"] or 2,
            collection.station_names,
            "For every recording without a station of its own. New files get it until a deployment has a rule.",
        )

    def clean(self) -> None:
        super().clean()
        self.check_releases(becomes_private=bool(self.cleaned_data.get("private")))

    def clean_private(self) -> bool:
        if not self.cleaned_data["private"]:
            try:
                check_publishable(self.instance, self.cleaned_data.get("catalogs", ()))
            except Refused as error:
                raise forms.ValidationError(str(error)) from error
        return bool(self.cleaned_data["private"])

    def clean_member_names(self) -> list[User]:
        names = self.cleaned_data["member_names"].replace(",", " ").replace(";", " ").split()
        found = {name: User.objects.filter(username__iexact=name).first() for name in names}
        if unknown := [name for name, user in found.items() if user is None]:
            raise forms.ValidationError(f"Nobody is called {' or '.join(unknown)}.")
        return [user for user in found.values() if user]

    @transaction.atomic
    def save(self, commit: bool = True) -> Collection:
        former = Collection.objects.select_for_update().get(pk=self.instance.pk)
        self.instance.station_names = self.station_names()
        private = set(former.applicable_catalogs().filter(private=True))
        collection = super().save()
        if private - set(collection.applicable_catalogs()):
            forget_suggestions(collection.recordings.all())
        self.save_members(self.cleaned_data["member_names"])
        apply_collection_stations(collection, former.station_names)
        if collection.time_zone != former.time_zone:
            apply_collection_zone(collection, former.time_zone)
        return collection


class ClockForm(forms.Form):
    days = forms.IntegerField(min_value=0, max_value=36_600, required=False)
    hours = forms.IntegerField(min_value=0, max_value=9999, required=False)
    minutes = forms.IntegerField(min_value=0, max_value=9999, required=False)
    seconds = forms.DecimalField(min_value=0, max_value=999_999, decimal_places=3, required=False)
    direction = forms.TypedChoiceField(choices=[(1, "later"), (-1, "earlier")], coerce=int)
    shifts_seen = forms.IntegerField(min_value=0, max_value=2**31 - 1, required=False, widget=forms.HiddenInput)

    def shift(self) -> timedelta:
        amounts = {unit: float(self.cleaned_data[unit] or 0) for unit in ("days", "hours", "minutes", "seconds")}
        return timedelta(**amounts) * int(self.cleaned_data["direction"])


class DoubtForm(forms.Form):
    """An expert's answer on some doubtful starts. Use it with the collection's time zone active."""

    answer = forms.ChoiceField(choices=[(name, name) for name in ("move", "confirm", "undate")])
    every = forms.BooleanField(required=False)
    true_start = ClockTime("The first of them really started at", "To move them. The others move by as much.")

    def shift_for(self, recordings: list[Recording]) -> timedelta | None:
        """What to add to their starts, or None to leave them without."""
        answer, true_start = self.cleaned_data["answer"], self.cleaned_data["true_start"]
        if not recordings:
            raise Refused("Tick at least one file that is still in doubt.")
        if answer != "move":
            return timedelta(0) if answer == "confirm" else None
        if true_start is None:
            raise Refused("Say when the first of them really started.")
        return timedelta(seconds=true_start.timestamp() - min(map(doubted_start, recordings)).timestamp())


class StartField(forms.DateTimeField):
    """A recording's start.

    One that is left as it was shown is kept, even in the hour that a clock goes through twice.
    """

    def to_python(self, value: Any) -> datetime | None:
        shown: datetime | None = self.initial
        with suppress(TypeError, ValueError):
            if shown and datetime.fromisoformat(value) == timezone.make_naive(shown):
                return shown
        return super().to_python(value)


class RecordingForm(RefusesStale, WithStations, forms.ModelForm[Recording]):
    """Edits a recording's name, start, tape and stations.

    Use it with the collection's time zone active, in which the start is shown and read.
    """

    start = StartField(
        required=False,
        widget=forms.DateTimeInput({"type": "datetime-local", "step": 1}, "%Y-%m-%dT%H:%M:%S"),
    )
    year = forms.IntegerField(
        min_value=YEARS[0],
        max_value=YEARS[-1],
        required=False,
        help_text="A known start moves to this year.",
    )
    field_order = ["name", "start"]

    class Meta:
        model = Recording
        fields = ["name", "year", "tape", "side"]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.label_suffix = ""
        start = self.fields["start"]
        start.initial = self.instance.starts_at and self.instance.starts_at.replace(microsecond=0)
        start.help_text = f"In the time zone {self.instance.collection.time_zone_name}. Empty if unknown."
        # Stations that differ from segment to segment are set in the annotator.
        alike = len({tuple(segment.station_names) for segment in self.instance.all_segments()}) == 1
        self.add_stations(self.instance.channels * alike, self.instance.station_names)
        if len(self.instance.dated_by_start()) < len(self.instance.all_segments()):
            start.label = "Start of its first segment"

    def clean_start(self) -> Any:
        start = self.cleaned_data["start"]
        if start and start.year not in YEARS:
            raise forms.ValidationError(f"The year must be from {YEARS[0]} to {YEARS[-1]}.")
        return start

    def clean(self) -> None:
        if (start := self.cleaned_data.get("start")) and is_in_the_future(start):
            self.add_error("start", "A recording cannot start in the future.")

    def clean_side(self) -> str:
        return str(self.cleaned_data["side"]).upper()

    def clean_year(self) -> int | None:
        """Check the year against the start, and move the start to it if only the year was changed."""
        year: int | None = self.cleaned_data["year"]
        start = self.cleaned_data.get("start")
        years = {each.year for each in self.instance.all_segments() if each.precision}
        if years and year not in years and not (start or self.instance.starts_at):
            raise forms.ValidationError(f"It is dated {self.instance.first_date}. Change that in the annotator.")
        if year and start and "year" in self.changed_data and year != timezone.localtime(start).year:
            if "start" in self.changed_data:
                raise forms.ValidationError(f"The new start is in {start.year}. Change only one, or make them agree.")
            try:
                self.cleaned_data["start"] = timezone.localtime(self.instance.starts_at).replace(year=year)
            except ValueError as error:
                raise forms.ValidationError(f"{year} has no 29 February. Change the start instead.") from error
            self.changed_data.append("start")
        return year

    @transaction.atomic
    def save(self, commit: bool = True) -> Recording:
        recording, was_undated = self.instance, self.instance.starts_at is None
        if "start" in self.changed_data:
            recording.set_start(self.cleaned_data["start"], source=StartSource.PERSON)
            recording.offered_start = ""
            for piece in recording.dated_by_start():
                piece.drift_s = None
        recording.fit_year()
        recording.save(update_fields=self.Meta.fields)
        recording.save_start()
        name_stations(recording, self.station_names() or [None] * recording.channels)
        if was_undated and recording.starts_at:
            cover_newly_dated([recording.pk])
        return recording


class CollectionChoice(forms.ModelChoiceField[Collection]):
    def label_from_instance(self, collection: Collection) -> str:
        return f"{collection} ({'private' if collection.private else 'public'}, {collection.time_zone_name})"


class MoveForm(HidingReleases, forms.Form):
    collection = CollectionChoice(None, label="Move to", empty_label="Choose…")
    reread_clock = forms.BooleanField(label="Read its clock time again in that collection's zone", required=False)
    publish = forms.BooleanField(label="If that collection is public, let everybody see and hear it", required=False)

    def __init__(self, data: Any, recording: Recording, mover: User) -> None:
        super().__init__(data, label_suffix="")
        self.targets = (
            Collection.objects.visible_to(mover).in_archive().filter(simulated=recording.collection.simulated)
        )
        self.targets = self.targets.exclude(pk=recording.collection_id)
        self.fields["collection"].queryset = self.targets  # type: ignore[attr-defined]
        if zone := recording.assumed_zone:
            self.fields["reread_clock"].help_text = f"Its file stated no time zone, so {zone_name(zone)} was assumed."
        else:
            del self.fields["reread_clock"]
        if not recording.collection.private:
            del self.fields["publish"]
        moved = Recording.objects.filter(pk=recording.pk)
        self.ask_about_releases(hidden_releases_warning(moved, mover) if self.targets.filter(private=True) else "")

    def clean(self) -> None:
        target = self.cleaned_data.get("collection")
        self.check_releases(becomes_private=bool(target and target.private))

    def clean_publish(self) -> None:
        target = self.cleaned_data.get("collection")
        if target and not target.private and not self.cleaned_data["publish"]:
            raise forms.ValidationError(f"{target} is public. Tick this to publish the recording with its annotations.")
