"""What `presence` and `encounters` share. They count from the calls themselves, so no worker has to be running."""

from itertools import groupby

from django.core.management import CommandParser
from django.db.models import Q, QuerySet

from annotations.core.commands import SiteCommand
from annotations.core.errors import Refused
from annotations.presence.hours.places import StationInCollection, places_in
from annotations.recordings.models import Collection, Segment


class StationCommand(SiteCommand):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--collection", metavar="NAME", help="default: all real ones or, with none, the simulated")

    def collections(self, name: str | None) -> QuerySet[Collection]:
        collections = Collection.objects.in_archive()
        if name:
            collections = collections.filter(name=name) or collections.filter(name__iexact=name)
            if not collections:
                raise Refused(f"There is no collection {name}.")
        else:
            collections = collections.real_if_any()
        return collections

    def stations(self, collections: QuerySet[Collection]) -> list[list[StationInCollection]]:
        """Each station's places."""
        return [list(places) for _, places in groupby(places_in(collections), lambda place: place.station)]

    def note_left_out(self, collections: QuerySet[Collection], unplaced: Q) -> None:
        """Say how many recordings have a segment that meets a condition, and so does not count."""
        segments = Segment.objects.visible_to(None).filter(unplaced, recording__collection__in=collections)
        if count := segments.order_by().values("recording").distinct().count():
            self.stdout.write(f"Recordings that are left out, for want of a start time or a station: {count:,}")
