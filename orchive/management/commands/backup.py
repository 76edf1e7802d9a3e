from functools import partial
from pathlib import Path
from typing import Any

from django.core.management import CommandParser
from django.utils import timezone

from annotations.core.commands import SiteCommand
from orchive.backup.summary import describe, summarise
from orchive.backup.writing import write_backup


class Command(SiteCommand):
    help = "Write the database and all uploaded audio to one file. People can go on working."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "target", nargs="?", default=".", type=Path, metavar="FILE", help="or a folder to put it in"
        )

    def run(self, **options: Any) -> dict[str, Any] | None:
        target = options["target"]
        if target.is_dir():
            target /= f"orchive-{timezone.now():%Y%m%dT%H%M%SZ}.zip"
        with self.refusing(target):
            manifest = write_backup(target, partial(self.tracked, description="Copying audio"))
            for problem in manifest["problems"]:
                self.refuse(problem)
            return summarise(target, manifest)
        return None

    def show(self, result: dict[str, Any]) -> None:
        self.stdout.write(f"Wrote {describe(result)}")
