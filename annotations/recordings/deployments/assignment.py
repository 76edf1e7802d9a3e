"""Which deployment each channel belongs to, and what follows for a segment's start: its station's zone, and drift."""

from collections.abc import Iterable, Sequence
from datetime import timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet

from annotations.jobs.models import Priority
from annotations.jobs.sending import enqueue
from annotations.people.models import Visitor
from annotations.recordings.changes import record_change
from annotations.recordings.models import (
    Change,
    ChannelStation,
    Collection,
    Deployment,
    NamedBy,
    Recording,
    Segment,
    Station,
)

AT_ONCE = 500
"""The most recordings to which rules are applied in one transaction. More are left to a job."""


def visible_deployments(user: Visitor) -> QuerySet[Deployment]:
    visible = Deployment.objects.filter(collection__in=Collection.objects.visible_to(user))
    return visible.select_related("station", "collection")


def station_named(name: str) -> Station:
    return Station.objects.filter(name__iexact=name).first() or Station.objects.get_or_create(name=name)[0]


def unclaimed(recordings: QuerySet[Recording]) -> QuerySet[Recording]:
    """Those of the recordings that have no station on any channel, and are not deleted."""
    return recordings.filter(~Exists(ChannelStation.objects.filter(recording=OuterRef("pk"))), deleted=False)


class DeploymentAssigner:
    """Puts one collection's recordings in its deployments. Use it in a transaction, and then `update_timeline`."""

    def __init__(self, collection: Collection, *, keep_zone: bool = False) -> None:
        self.collection, self._keep_zone = collection, keep_zone
        self.deployments = list(collection.deployments.select_related("station").order_by("pk"))
        self._stations: dict[str, Station] = {}

    def claimants(self, segment: Segment) -> list[Deployment]:
        return [deployment for deployment in self.deployments if deployment.claims(segment)]

    def station(self, name: str) -> Station:
        if name not in self._stations:
            self._stations[name] = station_named(name)
        return self._stations[name]

    def link(
        self, segment: Segment, channel: int, name: str, named_by: str, present: int | None = None
    ) -> ChannelStation:
        """An unsaved link to a station, in the deployment `present` if no other fits better."""
        station = self.station(name)
        place = {"station": station, "deployment": self._deployment_at(station, segment, present)}
        return ChannelStation(segment=segment, recording=segment.recording, channel=channel, named_by=named_by, **place)

    def relink(self, segment: Segment, channel: int, name: str, named_by: str, former: str = "") -> ChannelStation:
        """An unsaved link, after reading a local start in its station's zone. `former` is the last station's zone."""
        self._apply_zone(segment, former, self.station(name).time_zone)
        return self.link(segment, channel, name, named_by)

    def name(self, recording: Recording, names: Sequence[str | None], named_by: str = NamedBy.PERSON) -> None:
        """Set each channel's station in all segments, or leave it with None. One that is kept keeps its deployment."""
        added = []
        for segment in recording.all_segments():
            for channel, name in enumerate([*names, *[""] * recording.channels][: recording.channels], 1):
                old = segment.links.get(channel)
                if name is None or (old and old.station.name.lower() == name.lower()):
                    continue
                if old:
                    segment.links.pop(channel).delete()
                if name:
                    segment.links[channel] = self.relink(
                        segment, channel, name, named_by, old.station.time_zone if old else ""
                    )
                    added.append(segment.links[channel])
        ChannelStation.objects.bulk_create(added, AT_ONCE)

    def assign_new(self, recording: Recording, names: Sequence[str] = ()) -> None:
        """Give a new recording its stations and deployments: by `names`, the collection's setting or the rules.

        The collection's setting serves only where no deployment has a rule, so that no stray file is guessed at.
        """
        if names:
            self.name(recording, names)
        elif self.collection.station_names and not any(each.has_rule for each in self.deployments):
            self.name(recording, self.collection.station_names, NamedBy.COLLECTION)
        if self.deployments:
            self.apply_rules(recording)

    def assign_moved(self, recording: Recording) -> None:
        """Put a recording from another collection in deployments of this one. It keeps its stations."""
        links = [(segment, link) for segment in recording.all_segments() for link in segment.links.values()]
        for segment, link in links:
            link.deployment, link.named_by = self._deployment_at(link.station, segment), NamedBy.PERSON
            link.save()
        if not links:
            self._keep_zone = True
            self.assign_new(recording)

    def apply_rules(self, recording: Recording) -> bool:
        """Give each channel to the one deployment that claims it, correct the starts, and say if anything changed."""
        return any([self._apply_rules(segment) for segment in recording.all_segments()])  # noqa: C419

    def _apply_rules(self, segment: Segment) -> bool:
        claimants, before, changed = self.claimants(segment), segment.starts_at, False
        recording, drifting = segment.recording, None
        for channel in range(1, recording.channels + 1):
            link = segment.links.get(channel)
            claims = [each for each in claimants if each.channel in (None, channel)]
            deployment = self._choose(segment, link, claims)
            if deployment is None and link:
                segment.links.pop(channel).delete()
                changed = True
            elif deployment and (link is None or (link.deployment_id, link.station_id) != _ids(deployment)):
                if link is None or link.station_id != deployment.station_id:
                    self._apply_zone(segment, link.station.time_zone if link else "", deployment.station.time_zone)
                    link = link or ChannelStation(segment=segment, recording=recording, channel=channel)
                    link.named_by = NamedBy.RULE
                link.station, link.deployment = deployment.station, deployment
                link.save()
                segment.links[channel], changed = link, True
            if deployment and deployment.second_check_at:
                drifting = drifting or deployment
        self._correct_drift(segment, drifting)
        return changed or segment.starts_at != before

    def _choose(self, segment: Segment, link: ChannelStation | None, claims: list[Deployment]) -> Deployment | None:
        if link and (link.named_by == NamedBy.PERSON or (link.named_by == NamedBy.COLLECTION and not claims)):
            return self._deployment_at(link.station, segment, link.deployment_id, claims)
        return claims[0] if len(claims) == 1 else None

    def _deployment_at(
        self, station: Station, segment: Segment, present: int | None = None, claims: Sequence[Deployment] = ()
    ) -> Deployment:
        """The station's deployment that claims the segment or else holds its start, or a new one."""
        there = [each for each in self.deployments if each.station_id == station.pk]
        if fitting := [each for each in there if each.holds(segment, segment.stated_start)]:
            return max(
                fitting, key=lambda each: (each in claims, bool(each.starts_at or each.ends_at), each.pk == present)
            )
        self.deployments.append(Deployment.objects.create(collection=self.collection, station=station))
        return self.deployments[-1]

    def _apply_zone(self, segment: Segment, former: str, zone: str) -> None:
        if zone != former and not self._keep_zone and segment.follows_zone(former):
            segment.reread_start(segment.assumed_zone, zone)
            _save_start(segment)

    def _correct_drift(self, segment: Segment, deployment: Deployment | None) -> None:
        stated = segment.stated_start
        if stated is None or segment.drift_s is None:
            return
        drift_s = deployment.drift_s(stated) if deployment else 0
        if drift_s != segment.drift_s:
            segment.starts_at, segment.drift_s = stated + timedelta(seconds=drift_s), drift_s
            _save_start(segment)


def _save_start(segment: Segment) -> None:
    segment.save(update_fields=["starts_at", "start_zone", "drift_s"])
    recording, year = segment.recording, segment.recording.year
    if segment.year != year:
        recording.fit_year()
    if recording.year != year:
        recording.save(update_fields=["year"])


def _ids(deployment: Deployment) -> tuple[int, int]:
    return deployment.pk, deployment.station_id


@transaction.atomic
def update_timeline(recordings: Iterable[int]) -> None:
    """Apply the deployments' rules to these recordings, and queue the pipeline for a changed clock.

    Call it after any change of their start, stations, deployment, collection or deletion.
    """
    ids = list(recordings)
    if len(ids) <= AT_ONCE:
        _apply_rules(ids)
    else:
        batches = (Recording.objects.filter(pk__in=ids[at : at + AT_ONCE]) for at in range(0, len(ids), AT_ONCE))
        for pk in {pk for batch in batches for pk in batch.values_list("collection", flat=True).distinct()}:
            enqueue("recordings.apply_rules", Priority.SHORT, key=f"collection {pk}", collection_id=pk)
    record_change(Change.CLOCK, ids)


@transaction.atomic
def apply_rules_to(ids: list[int]) -> None:
    """Apply their collections' rules to some recordings, and queue the pipeline for those that changed."""
    record_change(Change.CLOCK, _apply_rules(ids))


def _apply_rules(ids: list[int]) -> list[int]:
    assigners: dict[int, DeploymentAssigner] = {}
    changed = []
    recordings = Recording.objects.filter(pk__in=ids).select_for_update().order_by("pk")
    for recording in recordings.prefetch_related("collection", "storage").with_segments():
        if recording.collection_id not in assigners:
            assigners[recording.collection_id] = DeploymentAssigner(recording.collection)
        if assigners[recording.collection_id].apply_rules(recording):
            changed.append(recording.pk)
    return changed
