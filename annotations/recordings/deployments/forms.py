"""What experts can set on a deployment and its station."""

from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from django import forms
from django.db import transaction
from django.db.models import Q

from annotations.core.errors import Refused
from annotations.core.stale_forms import RefusesStale
from annotations.people.models import User
from annotations.recordings.curation.corrections import apply_station_zone
from annotations.recordings.deployments.assignment import station_named, update_timeline
from annotations.recordings.deployments.time_zones import zone_choices
from annotations.recordings.ingest.names import YEARS, NamePattern
from annotations.recordings.ingest.permitted_folders import permitted_folder
from annotations.recordings.models import Collection, Deployment, Station

MOST_DRIFT = 0.01
"""The fastest drift that is accepted. Recorders' crystals err by under a hundredth of it, so more is a slip."""
DRIFT_FIELDS = ["first_check_at", "first_error_s", "second_check_at", "second_error_s"]


class ClockTime(forms.DateTimeField):
    """An optional date and time, which is read in the active time zone."""

    def __init__(self, label: str, help_text: str = "") -> None:
        widget = forms.DateTimeInput({"type": "datetime-local", "step": 1}, "%Y-%m-%dT%H:%M:%S")
        super().__init__(label=label, help_text=help_text, required=False, widget=widget)

    def validate(self, value: datetime | None) -> None:
        if value and value.year not in YEARS:
            raise forms.ValidationError(f"The year must be from {YEARS[0]} to {YEARS[-1]}.")


def _number(label: str, lowest: float, highest: float, help_text: str = "") -> forms.FloatField:
    return forms.FloatField(label=label, min_value=lowest, max_value=highest, required=False, help_text=help_text)


def zone_at(name: str, collection: Collection) -> ZoneInfo:
    station = Station.objects.filter(name__iexact=" ".join(name.split())).first()
    return ZoneInfo(station.time_zone) if station and station.time_zone else collection.zone


class DeploymentForm(RefusesStale, forms.ModelForm[Deployment]):
    station_name = forms.CharField(label="Station", max_length=100, help_text="A new name makes a new station.")
    starts_at = ClockTime("From", "On the station's clock. Empty for no limit.")
    ends_at = ClockTime("Until")
    sensitivity_db = _number("Sensitivity (dB)", 60, 260, "The dB re 1 µPa of a full-scale sample, such as 172.")
    folder = forms.CharField(
        required=False,
        max_length=1000,
        help_text="It claims the files under this folder of the server's, or under s3://bucket/prefix.",
    )
    channel = forms.IntegerField(required=False, min_value=1, max_value=1024, help_text="Empty for every channel.")
    field_order = ["station_name"]

    class Meta:
        model = Deployment
        fields = [
            *("starts_at", "ends_at", "hydrophone", "sensitivity_db"),
            *("folder", "name_pattern", "channel", "watched", "time_pattern"),
        ]
        labels = {"watched": "Watch the folder, and add each new file"}
        help_texts = {
            "name_pattern": "It claims the files named like this, such as 67674121.*. With a folder, both must fit.",
            "time_pattern": "For watched files whose names need it to give their start, such as %m_%d_%Y_%H_%M_%S.",
        }

    def __init__(self, *args: Any, editor: User, **kwargs: Any) -> None:
        super().__init__(*args, label_suffix="", **kwargs)
        self.editor = editor
        if self.instance.pk:
            self.initial["station_name"] = self.instance.station.name

    def clean_station_name(self) -> str:
        return " ".join(self.cleaned_data["station_name"].split())

    def clean_folder(self) -> str:
        folder: str = self.cleaned_data["folder"]
        try:
            return folder if folder in ("", self.instance.folder) else permitted_folder(folder, self.editor)
        except Refused as error:
            raise forms.ValidationError(str(error)) from error

    def clean_time_pattern(self) -> str:
        pattern: str = self.cleaned_data["time_pattern"]
        try:
            return pattern if pattern and NamePattern(pattern) else ""
        except Refused as error:
            raise forms.ValidationError(str(error)) from error

    def clean(self) -> None:
        given = self.cleaned_data
        if given.get("starts_at") and given.get("ends_at") and given["ends_at"] <= given["starts_at"]:
            self.add_error("ends_at", "It must come after the start.")
        if given.get("watched") and given.get("folder") == "":
            self.add_error("folder", "Name the folder to watch.")

    @transaction.atomic
    def save(self, commit: bool = True) -> Deployment:
        deployment = self.instance
        Collection.objects.select_for_update().get(pk=deployment.collection_id)
        former = deployment.station if deployment.pk else None
        deployment.station = station = station_named(self.cleaned_data["station_name"])
        settings = {name: getattr(deployment, name) for name in ["collection", "station", *self.Meta.fields]}
        if not former and (twin := Deployment.objects.filter(**settings).first()):
            return twin
        deployment.save(update_fields=["station", *self.Meta.fields] if former else None)
        deployment.watched_paths.all().delete()
        if former and former != station:
            moved = deployment.channels.values("segment")
            deployment.channels.update(station=station)
            apply_station_zone(station, former.time_zone, Q(pk__in=moved))
            _forget_unused_position(former)
        update_timeline(deployment.collection.recordings.values_list("pk", flat=True))
        return deployment


def _forget_unused_position(station: Station) -> None:
    """Clear the position and depth of a station that no deployment uses.

    Otherwise the next person to use its name would be shown where a private collection's hydrophone lay.
    """
    unused = Station.objects.filter(pk=station.pk, deployments=None)
    unused.update(latitude=None, longitude=None, position_public=False, depth_m=None)


@transaction.atomic
def remove_deployment(deployment: Deployment) -> None:
    """Delete a deployment. Its recordings stay, without a station unless another deployment claims them."""
    deployment.channels.all().delete()
    deployment.delete()
    _forget_unused_position(deployment.station)
    update_timeline(deployment.collection.recordings.values_list("pk", flat=True))


class StationForm(RefusesStale, forms.ModelForm[Station]):
    latitude = _number("Latitude", -90, 90, "In decimal degrees, negative to the south.")
    longitude = _number("Longitude", -180, 180, "Negative to the west.")
    depth_m = _number("Depth (m)", 0, 11_000)
    time_zone = forms.ChoiceField(
        choices=lambda: [("", "The collection's"), *zone_choices()],
        required=False,
        help_text="For its clock times. Its files whose names state no zone are read again in this one.",
    )

    class Meta:
        model = Station
        fields = ["name", "latitude", "longitude", "position_public", "depth_m", "time_zone"]
        labels = {"position_public": "Show everybody its exact position"}
        help_texts = {"position_public": "Otherwise only experts see it, and others get it to a tenth of a degree."}

    def clean_name(self) -> str:
        name = " ".join(self.cleaned_data["name"].split())
        if Station.objects.filter(name__iexact=name).exclude(pk=self.instance.pk).exists():
            raise forms.ValidationError("That name is taken.")
        return name

    def clean(self) -> None:
        if not self.errors and (self.cleaned_data["latitude"] is None) != (self.cleaned_data["longitude"] is None):
            raise forms.ValidationError("Give both latitude and longitude, or neither.")

    @transaction.atomic
    def save(self, commit: bool = True) -> Station:
        former = Station.objects.select_for_update().get(pk=self.instance.pk)
        station = super().save()
        for collection in Collection.objects.filter(deployments__station=station).distinct():
            names = [station.name if name.lower() == former.name.lower() else name for name in collection.station_names]
            Collection.objects.filter(pk=collection.pk).update(station_names=names)
        if station.time_zone != former.time_zone:
            apply_station_zone(station, former.time_zone)
        return station


class DriftForm(RefusesStale, forms.ModelForm[Deployment]):
    first_check_at = ClockTime("First check, by a true clock")
    first_error_s = _number("Seconds ahead then", -86_400, 86_400)
    second_check_at = ClockTime("Second check, by a true clock")
    second_error_s = _number("Seconds ahead then", -86_400, 86_400)

    class Meta:
        model = Deployment
        fields = DRIFT_FIELDS

    def clean(self) -> None:
        first_at, first_s, second_at, second_s = given = [self.cleaned_data.get(name) for name in DRIFT_FIELDS]
        if self.errors or given == [None] * 4:
            return
        if first_at is None or first_s is None or second_at is None or second_s is None:
            raise forms.ValidationError("Give both checks in full, or empty all four fields.")
        if second_at <= first_at:
            raise forms.ValidationError("The second check must come after the first.")
        if abs(second_s - first_s) > MOST_DRIFT * (second_at - first_at).total_seconds():
            raise forms.ValidationError("No clock drifts by more than 1%. Check the dates and the seconds.")

    @transaction.atomic
    def save(self, commit: bool = True) -> Deployment:
        self.instance.save(update_fields=DRIFT_FIELDS)
        update_timeline(self.instance.channels.values_list("recording", flat=True).distinct())
        return self.instance
