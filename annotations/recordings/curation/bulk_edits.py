"""Setting the station, collection or time zone of many recordings. Doing it again changes nothing more."""

from typing import Any

from django import forms
from django.db import transaction
from django.db.models import QuerySet

from annotations.core.errors import Refused
from annotations.jobs.models import Job
from annotations.people.models import User
from annotations.recordings.curation.moves import move_recording
from annotations.recordings.curation.publication import hidden_releases_warning
from annotations.recordings.deployments.assignment import AT_ONCE, DeploymentAssigner, update_timeline
from annotations.recordings.deployments.time_zones import zone_choices
from annotations.recordings.forms import CollectionChoice
from annotations.recordings.models import Collection, NamedBy, Recording, RecordingQuerySet
from annotations.recordings.segments.edits import BULK_EDIT, SegmentEdit, kept_in_history

# A move takes some twenty queries, and other people's saves wait for each batch.
BATCH = AT_ONCE // 10


class BulkForm(forms.Form):
    station = forms.CharField(max_length=100, required=False, widget=forms.TextInput({"list": "stations"}))
    channel = forms.IntegerField(
        label="On channel",
        min_value=1,
        max_value=1024,
        required=False,
        widget=forms.NumberInput({"placeholder": "All"}),
    )
    collection = CollectionChoice(None, label="Move to", required=False, empty_label="Unchanged")
    time_zone = forms.ChoiceField(choices=lambda: [("", "Unchanged"), *zone_choices()], required=False)
    publish = forms.BooleanField(label="Publish private recordings that move to a public collection", required=False)
    hide_releases = forms.BooleanField(label="Hide releases whose recordings move to a private one", required=False)

    def __init__(self, data: Any, editor: User) -> None:
        super().__init__(data, label_suffix="", auto_id="set_%s")
        self.editor = editor
        self.fields["collection"].queryset = Collection.objects.visible_to(editor).in_archive()  # type: ignore[attr-defined]

    def changes_for(self, recordings: QuerySet[Recording]) -> dict[str, Any]:
        """The arguments of `edit_recordings`, or a refusal before anything is changed."""
        if not self.is_valid():
            raise Refused(" ".join(f"{self[name].label}: {errors[0]}" for name, errors in self.errors.items()))
        given, target = self.cleaned_data, self.cleaned_data["collection"]
        if not (given["station"] or target or given["time_zone"]):
            raise Refused("Give a station, a collection or a time zone.")
        if target and recordings.exclude(collection__simulated=target.simulated).exists():
            raise Refused("Real and simulated recordings never share a collection.")
        if target and not (target.private or given["publish"]) and recordings.filter(collection__private=True).exists():
            raise Refused(f"{target} is public. Tick “Publish” to publish private recordings with their annotations.")
        must_ask = target and target.private and not given["hide_releases"]
        if must_ask and (warning := hidden_releases_warning(recordings.exclude(collection=target), self.editor)):
            raise Refused(f"{warning} Tick “Hide releases” to move them all the same.")
        changes = {"station": " ".join(given["station"].split()), "channel": given["channel"]}
        return changes | {"target": target and target.pk, "zone": given["time_zone"], "publish": given["publish"]}


def edit_recordings(ids: list[int], editor: User, changes: dict[str, Any], job: Job) -> list[str]:
    """Make the changes, and return what could not be done. Rights are looked at again for each batch."""
    problems: list[str] = job.saved.get("problems", [])
    for at in range(job.saved.get("done", 0), len(ids), BATCH):
        problems += _edit_batch(ids[at : at + BATCH], editor, **changes)
        job.checkpoint(at / len(ids), done=at + BATCH, problems=problems)
    return problems


@transaction.atomic
def _edit_batch(
    ids: list[int], editor: User, station: str, channel: int | None, target: int | None, zone: str, publish: bool
) -> list[str]:
    problems = []
    destination = Collection.objects.visible_to(editor).get(pk=target) if target else None
    chosen = Recording.objects.visible_to(editor).filter(pk__in=ids).order_by("pk")
    for recording in chosen.exclude(collection=destination) if destination else ():
        try:
            if destination and (publish or destination.private or not recording.collection.private):
                move_recording(recording.pk, recording.collection, destination)
            else:
                raise Refused("Its collection has been made private.")
        except Refused as error:
            problems.append(f"{recording} was not moved. {error}")
    with kept_in_history(chosen.values_list("pk", flat=True), SegmentEdit(editor, source=BULK_EDIT)):
        return problems + _set_station_and_zone(chosen, station, channel, zone)


def _set_station_and_zone(chosen: RecordingQuerySet, station: str, channel: int | None, zone: str) -> list[str]:
    problems, assigners = [], dict[int, DeploymentAssigner]()
    for recording in chosen.select_for_update().prefetch_related("collection").with_segments():
        if station and (channel or 1) > recording.channels:
            problems.append(f"{recording} has no channel {channel}.")
        elif station and _changes_station(recording, channel):
            problems.append(f"{recording} keeps its stations, which differ from part to part.")
        elif station:
            if recording.collection_id not in assigners:
                assigners[recording.collection_id] = DeploymentAssigner(recording.collection)
            names = [station if channel in (None, n) else None for n in range(1, recording.channels + 1)]
            assigners[recording.collection_id].name(recording, names)
            recording.stations.filter(station__name__iexact=station).update(named_by=NamedBy.PERSON)
        if zone and not any(each.start_is_local for each in recording.all_segments()):
            problems.append(f"{recording} keeps its start, which is unknown or states its own zone.")
        elif zone:
            recording.reread_starts(zone)
            recording.save_start()
    update_timeline(chosen.values_list("pk", flat=True))
    return problems


def _changes_station(recording: Recording, channel: int | None) -> bool:
    """Whether a channel, or with None any channel, is from several stations in the course of the file."""
    by_channel = enumerate(zip(*(each.station_names for each in recording.all_segments()), strict=True), 1)
    return any(len(set(names) - {""}) > 1 for number, names in by_channel if channel in (None, number))
