"""The processor time that a simulated logbook of 15,000 rows takes to import, repeat and undo, on SQLite."""

import io
import os
import tempfile
import time
from datetime import date, timedelta
from pathlib import Path

ROWS, SIDE_S = 15_000, 2700


def measure(folder: Path, sides: int) -> None:
    from django.core.management import call_command

    from annotations.exchange.models import Batch
    from annotations.recordings.models import Collection, Recording, StorageFolder

    collection = Collection.objects.create(name=f"{sides} sides", time_zone="America/Vancouver")
    sound = {"storage": StorageFolder.objects.get_or_create()[0], "frames": 1, "rate": 44_100, "channels": 2}
    Recording.objects.bulk_create(
        Recording(collection=collection, name=f"{n}A.wav", tape=str(n), side="A", duration_s=SIDE_S, **sound)
        for n in range(sides)
    )
    with (log := folder / "log.csv").open("w") as file:
        file.write("Tape,Side,From,Date,Time,Station,Pods,Notes\n")
        for n in range(ROWS):
            minutes, seconds = divmod(n // sides * SIDE_S * sides // ROWS, 60)
            day = date(1980, 1, 1) + timedelta(n % sides // 2)
            file.write(f"{n % sides},A,{minutes}:{seconds:02},{day:%d %b %Y},14:05,Station {n % 7},A1,Note {n}\n")

    def report(what: str, *arguments: object) -> None:
        began = time.process_time()
        call_command("import_logbook", *map(str, arguments), stdout=io.StringIO())
        print(f"{time.process_time() - began:5.1f} s: {what}, {ROWS:,} rows on {sides:,} sides", flush=True)

    report("a preview", log, "--collection", collection, "--dry-run")
    report("an import", log, "--collection", collection)
    report("the same again", log, "--collection", collection)
    report("its undoing", "--undo", Batch.objects.latest("pk").pk)


def main() -> None:
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(ORCHIVE_HOME=home, DATABASE_URL="", REDIS_URL="", DJANGO_SETTINGS_MODULE="orchive.settings")
        import orchive.wsgi  # noqa: F401
        from annotations.core.database import prepare_site

        prepare_site()
        for sides in (ROWS, 10):
            measure(Path(home), sides)


if __name__ == "__main__":
    main()
