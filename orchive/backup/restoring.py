"""Bringing a backup into an empty site."""

import json
import shutil
import zipfile
import zlib
from collections.abc import Callable, Iterable
from itertools import islice
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.models import Model
from filelock import FileLock

from annotations.core.database import create_tables, prepare_site
from annotations.core.errors import Refused
from annotations.exchange.models import release_file
from annotations.jobs.models import Worker
from annotations.logbooks.models import page_file
from annotations.people.models import User
from annotations.recordings.changes import rebuild_derived
from annotations.recordings.models import Collection, PendingChange, Recording, StorageFolder
from annotations.recordings.storage.locations import SITE_STORAGE, flush_to_disk
from annotations.vocabulary.models import Catalog
from orchive.backup.format import FORMAT, MANIFEST, audio_entry, page_entry, release_entry, table_entry

ROWS_AT_ONCE = 1000
AUDIO_FOLDER = "audio"
FROM_THE_FUTURE = "it was made by a newer release of Orchive; upgrade this one first"


def restore_backup(source: Path, track: Callable[[list[Any]], Iterable[Any]] = iter) -> dict[str, Any]:
    """Restore all of a backup and return its manifest, or leave the site's database empty."""
    if connection.introspection.table_names():
        prepare_site()
        if any(model._default_manager.exists() for model in (User, Collection, Catalog)):
            raise Refused("this site is not empty; restore into a new ORCHIVE_HOME, and a new database if you set one")
        if Worker.objects.alive().exists():
            raise Refused("this site's workers are running; stop them first")
    try:
        with zipfile.ZipFile(source) as archive, FileLock(settings.ORCHIVE_HOME / "migrate.lock"):
            manifest: dict[str, Any] = json.loads(archive.read(MANIFEST))
            graph = MigrationExecutor(connection).loader.graph
            if manifest["format"] > FORMAT or any(node not in graph for node in manifest["migrations"].items()):
                raise Refused(FROM_THE_FUTURE)
            _restore_audio(archive, track(manifest["audio"]))
            for sha256 in manifest.get("releases", ()):
                _extract(archive, release_entry(sha256), release_file(bytes.fromhex(sha256).hex()))
            for sha256 in manifest.get("pages", ()):
                _extract(archive, page_entry(sha256), page_file(bytes.fromhex(sha256).hex()))
            _restore_tables(archive, manifest)
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError, EOFError) as error:
        raise Refused("it is not a backup made by `orchive backup`, or it is damaged") from error
    StorageFolder.objects.filter(name=SITE_STORAGE).update(location=AUDIO_FOLDER)
    queue_rebuild()
    return manifest


def queue_rebuild() -> None:
    """Have the pipeline make all derived rows, which a backup leaves out, once and from nothing."""
    PendingChange.objects.all().delete()
    rebuild_derived(Recording.objects.all())


def _restore_audio(archive: zipfile.ZipFile, files: Iterable[dict[str, str]]) -> None:
    folder = Path(settings.ORCHIVE_HOME, AUDIO_FOLDER).resolve()
    for file in files:
        target = (folder / file["path"]).resolve()
        if not target.is_relative_to(folder):
            raise Refused(f"it names a file outside the site's storage: {file['path']}")
        _extract(archive, audio_entry(file["path"]), target)


def _extract(archive: zipfile.ZipFile, name: str, target: Path) -> None:
    """Copy one file out of a backup, if it is there. One that was missing is among the manifest's problems."""
    if name in archive.NameToInfo:
        target.parent.mkdir(parents=True, exist_ok=True)
        with archive.open(name) as held, target.open("wb") as copy:
            shutil.copyfileobj(held, copy)
        flush_to_disk(target)


def _restore_tables(archive: zipfile.ZipFile, manifest: dict[str, Any]) -> None:
    """Give the empty database the backup's shape, fill it, and migrate it forward."""
    executor = MigrationExecutor(connection)
    then = [(app, manifest["migrations"].get(app)) for app, _ in executor.loader.graph.leaf_nodes()]
    try:
        if then == executor.loader.graph.leaf_nodes() and not connection.introspection.table_names():
            create_tables(executor)
        else:
            call_command("createcachetable", verbosity=0)
            executor.migrate(then)
        state = executor.loader.project_state(list(manifest["migrations"].items()))
        tables = {state.apps.get_model(label): table for label, table in manifest["tables"].items()}
        with transaction.atomic(), connection.cursor() as cursor:
            # A new site is not quite empty: it has its groups and its general classes.
            names = [model._meta.db_table for model in tables]
            connection.ops.execute_sql_flush(connection.ops.sql_flush(no_style(), names, allow_cascade=True))
            for model, table in tables.items():
                _fill(archive, model, table)
            for statement in connection.ops.sequence_reset_sql(no_style(), list(tables)):
                cursor.execute(statement)
    finally:
        call_command("migrate", verbosity=0)


def _fill(archive: zipfile.ZipFile, model: type[Model], table: dict[str, Any]) -> None:
    by_column = {field.attname: field for field in model._meta.fields}
    fields = [by_column[column] for column in table["columns"]]
    for field in fields:
        # These models are rebuilt from migrations for this restore alone, and its times are the backup's.
        vars(field).update(auto_now=False, auto_now_add=False)
    with archive.open(table_entry(model._meta.label_lower)) as lines:
        while rows := [json.loads(line) for line in islice(lines, ROWS_AT_ONCE)]:
            model._base_manager.bulk_create(
                model(**{f.attname: None if v is None else f.to_python(v) for f, v in zip(fields, row, strict=True)})
                for row in rows
            )
    if model._base_manager.count() != table["rows"]:
        raise Refused(f"its table {model._meta.label_lower} is incomplete")
