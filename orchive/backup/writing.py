"""Writing a backup while people work."""

import hashlib
import io
import json
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.apps import apps
from django.db import connection, transaction
from django.db.migrations.loader import MigrationLoader
from django.db.models import Model
from django.utils import timezone

from annotations.core.errors import Refused
from annotations.exchange.models import Release, release_file
from annotations.logbooks.models import ScannedPage, page_file
from annotations.recordings.models import Recording, StorageFolder
from annotations.recordings.storage.locations import SITE_STORAGE, flush_to_disk
from orchive.backup.format import FORMAT, MANIFEST, as_text, audio_entry, page_entry, release_entry, table_entry

REMADE_BY_DJANGO = {"contenttypes.contenttype", "auth.permission", "sessions.session"}
BLOCK = 2**20

AudioFile = dict[str, str]


def backed_up_models() -> list[type[Model]]:
    """Everything but derived data, and the links that point into it."""

    def left_out(model: type[Model]) -> bool:
        return model._meta.label_lower in REMADE_BY_DJANGO or getattr(model, "derived", False)

    def links_to_left_out(model: type[Model]) -> bool:
        ends = [field.related_model for field in model._meta.fields if isinstance(field.related_model, type)]
        return bool(model._meta.auto_created) and any(map(left_out, ends))

    models = apps.get_models(include_auto_created=True)
    return [model for model in models if not (model._meta.proxy or left_out(model) or links_to_left_out(model))]


def write_backup(target: Path, track: Callable[[list[AudioFile]], Iterable[AudioFile]] = iter) -> dict[str, Any]:
    """Write the backup, whole or not at all, and return its manifest."""
    if target.exists():
        raise Refused("it exists, and a backup never replaces a file")
    draft = target.with_name(f"{target.name}.part")
    try:
        draft.touch(mode=0o600)
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive:
            with _snapshot():
                manifest: dict[str, Any] = {
                    "format": FORMAT,
                    "made_at": timezone.now().isoformat(),
                    "migrations": dict(MigrationLoader(connection).graph.leaf_nodes()),
                    "tables": {model._meta.label_lower: _write_table(archive, model) for model in backed_up_models()},
                    "audio": _audio_files(Recording.objects.filter(storage__name=SITE_STORAGE)),
                    "audio_in_place": _audio_files(Recording.objects.exclude(storage__name=SITE_STORAGE)),
                    "releases": list(Release.objects.exclude(sha256="").values_list("sha256", flat=True)),
                    "pages": sorted(set(ScannedPage.objects.values_list("sha256", flat=True))),
                }
                kept = StorageFolder.objects.filter(name=SITE_STORAGE).first()
            problems = [
                _copy(archive, Path(kept.path) / x["path"], audio_entry(x["path"]), x["sha256"])
                for x in track(manifest["audio"])
                if kept
            ]
            problems += [_copy(archive, release_file(x), release_entry(x), x) for x in manifest["releases"]]
            problems += [_copy(archive, page_file(x), page_entry(x), x) for x in manifest["pages"]]
            manifest["problems"] = list(filter(None, problems))
            archive.writestr(MANIFEST, json.dumps(manifest, indent=1))
        flush_to_disk(draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
    return manifest


@contextmanager
def _snapshot() -> Iterator[None]:
    """One moment of the database, without holding up a writer."""
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            with transaction.atomic():
                cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
                yield
            return
        # On SQLite, atomic() would take the write lock.
        cursor.execute("BEGIN DEFERRED")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def _write_table(archive: zipfile.ZipFile, model: type[Model]) -> dict[str, Any]:
    columns = [field.attname for field in model._meta.fields]
    rows = 0
    entry = archive.open(table_entry(model._meta.label_lower), "w", force_zip64=True)
    with io.TextIOWrapper(entry, "ascii") as lines:
        for row in model._base_manager.order_by("pk").values_list(*columns).iterator():
            lines.write(json.dumps(row, default=as_text) + "\n")
            rows += 1
    return {"columns": columns, "rows": rows}


def _audio_files(recordings: Any) -> list[AudioFile]:
    files = recordings.order_by("storage__location", "path").values_list("storage__location", "path", "sha256")
    return [{"folder": folder, "path": path, "sha256": sha256} for folder, path, sha256 in files.distinct()]


def _copy(archive: zipfile.ZipFile, source: Path, name: str, sha256: str) -> str:
    """Copy one file, and say what is wrong with it, if anything."""
    digest = hashlib.sha256()
    if not source.is_file():
        return f"{source}: it is missing, so the backup lacks it"
    entry = zipfile.ZipInfo.from_file(source, name, strict_timestamps=False)
    with source.open("rb") as audio, archive.open(entry, "w") as copy:
        while block := audio.read(BLOCK):
            digest.update(block)
            copy.write(block)
    return "" if digest.hexdigest() == sha256 else f"{source}: it has changed since it was added"
