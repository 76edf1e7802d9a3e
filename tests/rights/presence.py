from datetime import UTC, datetime

from annotations.people.models import Level
from annotations.presence.hours.places import StationInCollection
from annotations.presence.models import Encounter
from annotations.presence.refresh import refresh
from annotations.recordings.curation.corrections import name_stations
from tests.rights.case import Case
from tests.world import SECRET

START = datetime(2021, 7, 14, tzinfo=UTC)
HOUR = int(START.timestamp())


def encounter(world):
    if not Encounter.objects.exists():
        world.recording.set_start(START)
        world.recording.save_start()
        name_stations(world.recording, [world.recording.station_names[0] or f"{SECRET} point"])
        refresh(StationInCollection(world.recording.stations.get().station, world.collection), (HOUR, HOUR + 1))
    return Encounter.objects.first()


def heard(world):
    assert encounter(world)
    return {}


def station(world):
    return {"station": encounter(world).station_id}


def span(world):
    return {"deployment": world.collection.deployments.filter(station=station(world)["station"])[0].pk}


CASES = [
    Case("presence", Level.PUBLIC, data=heard),
    Case("presence", Level.PUBLIC, data=station, private=True),
    Case("presence-hour", Level.PUBLIC, args=lambda world: [HOUR], data=station, private=True),
    Case("presence-file", Level.PUBLIC, args=lambda world: ["grid", "csv"], data=station, private=True),
    *(
        Case("presence-file", Level.PUBLIC, args=lambda world, by=by: [by, "csv"], data=station, private=True)
        for by in ("noise", "level", "spectrum")
    ),
    *(Case(f"{name}-list", Level.PUBLIC, data=heard) for name in ("presence", "encounter", "station", "deployment")),
    *(Case(f"{name}-list", Level.PUBLIC, data=station, private=True) for name in ("presence", "encounter")),
    Case("confirm-hours", Level.EXPERT, data=heard),
    Case("makara", Level.ACCOUNT, data=station, private=True),
    Case("makara-file", Level.ACCOUNT, data=station, private=True),
    Case("encounters", Level.PUBLIC, data=heard),
    Case("encounter-table", Level.PUBLIC, data=heard),
    Case("encounter-feed", Level.PUBLIC, data=heard),
    Case("subscribe", Level.ACCOUNT, data=heard),
    Case("encounter", Level.PUBLIC, args=lambda world: [encounter(world).pk], private=True),
    Case("encounter-file", Level.PUBLIC, args=lambda world: [encounter(world).pk, "csv"], private=True),
    Case(
        "curate-encounter",
        Level.EXPERT,
        "post",
        lambda world: [encounter(world).pk],
        lambda world: {"version": 0},
        True,
    ),
    Case("doubtful-hours", Level.EXPERT, data=heard),
    Case(
        "presence-marks",
        Level.PUBLIC,
        data=lambda world: {**span(world), "from": START, "to": "2022-01-01T00:00Z"},
        private=True,
    ),
]
