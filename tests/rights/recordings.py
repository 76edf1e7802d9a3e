from django.core.files.uploadedfile import SimpleUploadedFile

from annotations.people.models import Level
from annotations.recordings.curation.corrections import name_stations
from tests.rights.case import Case
from tests.world import SECRET


def recording(world):
    return [world.recording.pk]


def collection(world):
    return [world.collection.pk]


def upload(world):
    return {"collection": world.collection.pk, "file": SimpleUploadedFile("tape.wav", b"RIFF")}


def renamed(world):
    return {"name": "Renamed", "time_zone": "UTC"}


def deployed(world):
    name_stations(world.recording, [f"{SECRET} point"])
    return world.recording.stations.get().deployment


def station(world):
    return [deployed(world).station_id]


def deployment(world):
    return [deployed(world).pk]


def at_a_station(world):
    return {"station_name": "Lime Kiln"}


CASES = [
    Case("deployments", Level.PUBLIC, args=lambda world: deployment(world)[:0]),
    Case("deployment", Level.PUBLIC, args=deployment, private=True),
    Case("deployment-timeline", Level.PUBLIC, args=deployment, private=True),
    Case("deployment-spectrogram", Level.PUBLIC, args=deployment, private=True),
    Case("timeline-file", Level.PUBLIC, args=lambda world: [*deployment(world), "csv"], private=True),
    Case("deployment-settings", Level.EXPERT, args=deployment, private=True),
    Case("deployment-settings", Level.EXPERT, "post", deployment, at_a_station, private=True),
    Case("deployment-marks", Level.EXPERT, args=deployment, private=True),
    Case("deployment-marks", Level.EXPERT, "post", deployment, private=True),
    Case("deployment-unmark", Level.EXPERT, "post", lambda world: [*deployment(world), 1], private=True),
    Case("collection-doubts", Level.EXPERT, args=collection, private=True),
    Case("collection-doubts", Level.EXPERT, "post", collection, private=True),
    Case("collection-publish", Level.EXPERT, "post", collection, private=True),
    Case("deployment-retry", Level.EXPERT, "post", deployment, private=True),
    Case("deployment-delete", Level.EXPERT, "post", deployment, private=True),
    Case("new-deployment", Level.EXPERT, "post", collection, at_a_station, private=True),
    Case("collection-unclaimed", Level.EXPERT, args=collection, private=True),
    Case("edit-recordings", Level.EXPERT, "post", data=lambda world: {"ids": world.recording.pk, "station": "A"}),
    Case("station-moment", Level.PUBLIC, args=station, data=lambda world: {"at": "2020-01-01T00:00Z"}, private=True),
    Case("recording-list", Level.PUBLIC),
    Case("recording-detail", Level.PUBLIC, args=recording, private=True),
    Case("recording-spectrogram", Level.PUBLIC, args=recording, data=lambda world: {"width": 64}, private=True),
    Case("recording-audio", Level.PUBLIC, args=recording, private=True),
    Case("recording-neighbours", Level.PUBLIC, args=recording, private=True),
    Case("recording-moment", Level.PUBLIC, args=recording, data=lambda world: {"at": "2025-06-18T12:00"}, private=True),
    Case("recording-segments", Level.PUBLIC, args=recording, private=True),
    Case("recording-segments", Level.EXPERT, "post", recording, lambda _: {"action": "cut", "at_s": 3}, private=True),
    Case("segment-history", Level.PUBLIC, args=recording, private=True),
    Case("recording-levels", Level.PUBLIC, args=recording, private=True),
    Case("recording-cut-offers", Level.EXPERT, args=recording),
    Case("recording-hum", Level.EXPERT, args=recording),
    Case("recording-figure-svg", Level.PUBLIC, args=recording, private=True),
    Case("recording-figure-csv", Level.PUBLIC, args=recording, private=True),
    Case("recording-figure-png", Level.PUBLIC, args=recording, private=True),
    Case("collection-list", Level.PUBLIC),
    Case("collection-detail", Level.PUBLIC, args=collection, private=True),
    Case("recording-upload", Level.EXPERT, "post", data=upload, private=True, form=True),
    Case("collections", Level.PUBLIC),
    Case("collection", Level.PUBLIC, args=collection, private=True),
    Case("new-collection", Level.EXPERT),
    Case("new-collection", Level.EXPERT, "post", data=renamed),
    Case("collection-settings", Level.EXPERT, args=collection, private=True),
    Case("collection-settings", Level.EXPERT, "post", collection, renamed, private=True),
    Case("collection-clock", Level.EXPERT, "post", collection, lambda world: {"direction": 1}, private=True),
    Case("collection-starts", Level.EXPERT, args=collection, private=True),
    Case("collection-starts", Level.EXPERT, "post", collection, private=True),
    Case("upload", Level.EXPERT),
    Case("recording-settings", Level.EXPERT, args=recording, private=True),
    Case("recording-settings", Level.EXPERT, "post", recording, renamed, private=True),
    Case("recording-move", Level.EXPERT, "post", recording, private=True),
    Case("recording-delete", Level.EXPERT, "post", recording, private=True),
    Case("recording-restore", Level.EXPERT, "post", recording, private=True),
]
