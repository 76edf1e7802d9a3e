from functools import partial
from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from annotations.core.commands import SiteCommand
from orchive.backup.restoring import restore_backup
from orchive.backup.summary import describe, summarise


class Command(SiteCommand):
    help = "Bring a backup into an empty site, on SQLite or PostgreSQL."
    needs_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("source", type=Path, metavar="FILE")

    def run(self, **options: Any) -> dict[str, Any] | None:
        source = options["source"]
        with self.refusing(source):
            return summarise(source, restore_backup(source, partial(self.tracked, description="Copying audio")))
        return None

    def show(self, result: dict[str, Any]) -> None:
        self.stdout.write(f"Restored {describe(result)}")
