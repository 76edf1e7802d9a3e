"""The sample's cassette side, and the log that dates it."""

from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from analysis.audio.reading import write_clip
from analysis.simulation.cassette import Cassette, Take, simulate_cassette, simulate_voice
from analysis.simulation.noise import simulate_noise
from analysis.simulation.repertoire import REPERTOIRE
from analysis.simulation.scene import simulate_scene
from annotations.core.errors import Refused
from annotations.core.streams import table
from annotations.exchange.importing.logbook.plan import LogPlan
from annotations.exchange.importing.logbook.storage import import_log
from annotations.exchange.importing.plan import Choices
from annotations.exchange.models import Batch, BatchQuerySet
from annotations.recordings.ingest.files import ingest_file
from annotations.recordings.models import Collection

# No real archive has this many tapes in a year, so no lab's own log will name it.
YEAR, TAPE, SIDE = 1987, 9001, "A"
LOG_NAME = "simulated-log.csv"
RATE, TAKE_S, VOICE_S = 22_050, 25, 3
SPEED = 1.03
"""The log does not have it. It is left for whoever tries the sample to take from the hum."""


@dataclass(frozen=True)
class LoggedTake:
    date: str
    time: str
    pod: str
    boat_db: float | None
    notes: str


TAKES = (
    LoggedTake(f"12 Aug {YEAR}", "14:05", "X", None, "Simulated. Foraging in a flat calm."),
    LoggedTake(f"15 Aug {YEAR}", "", "Y", 6, "Simulated. A boat close by; no time noted."),
    LoggedTake(f"Sep {YEAR}", "", "Z", -8, "Simulated. Day illegible."),
)


def add_cassette(folder: Path, collection: Collection, stations: tuple[str, ...]) -> None:
    """Add the side and import its log, making their files in `folder`. The takes are at the stations in turn."""
    side, path = _side(), folder / f"{YEAR}_tape-{TAPE}{SIDE}.flac"
    write_clip(path, side.clip)
    if (outcome := ingest_file(path, collection, keep_copy=True)).recording is None:
        raise Refused(f"The sample could not be added: {outcome.reason}")
    rows = [["Tape", "Side", "From", "Date", "Time", "Station", "Pods", "Notes"]]
    for place, (take, start_s) in enumerate(zip(TAKES, side.starts_s, strict=True)):
        where = [str(TAPE), SIDE, f"{start_s // 60:.0f}:{start_s % 60:05.2f}"]
        rows.append([*where, take.date, take.time, stations[place % len(stations)], take.pod, take.notes])
    (folder / LOG_NAME).write_bytes(b"".join(table(rows)))
    plan = LogPlan(folder / LOG_NAME, Choices(collection=collection.pk), None)
    import_log(Batch(name=LOG_NAME, is_logbook=True, choices=asdict(plan.choices)), plan, good_rows_only=False)


def logs_of(collection: Collection) -> BatchQuerySet:
    """The imports that `add_cassette` made for a collection."""
    return Batch.objects.filter(name=LOG_NAME, author=None, choices__collection=collection.pk)


def _side() -> Cassette:
    rng, takes = np.random.default_rng(YEAR), []
    for take in TAKES:
        sea = simulate_noise(TAKE_S, rng, RATE, boat_db=take.boat_db, hum_db=None)
        types = [each for each in REPERTOIRE if take.pod in each.pods]
        scene = simulate_scene(TAKE_S, rng, RATE, repertoire=types, noise=sea, quiet_until_s=VOICE_S + 1)
        takes.append(Take(scene, simulate_voice(VOICE_S, rng, RATE)))
    return simulate_cassette(takes, rng, speed=SPEED, hum_db=-4)
