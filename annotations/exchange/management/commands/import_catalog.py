from functools import partial
from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from annotations.core.commands import SiteCommand
from annotations.exchange.catalogs import COPYING_SHARE, import_catalog
from annotations.jobs.models import stand_in
from annotations.matching.predictions import complete_catalogs


class Command(SiteCommand):
    help = "Import a call catalog from a folder with labels.csv or a HALLO index, a folder per type, or names."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("folder", type=Path, metavar="DIR")
        parser.add_argument("--name", help="default the folder's; calls are added to a catalog that has it already")
        parser.add_argument("--clips", type=Path, metavar="DIR", help="where the clips are, if not with their index")
        parser.add_argument("--credit", default="", help="who recorded and labelled the calls")
        parser.add_argument("--licence", default="")

    def run(self, **options: Any) -> dict[str, object] | None:
        folder = options["folder"]
        with self.refusing(folder):
            with self.progress("Copying calls") as show:
                imported = import_catalog(
                    folder,
                    options["name"] or (folder.stem if folder.is_file() else folder.resolve().name),
                    clips_in=options["clips"],
                    credit=options["credit"],
                    licence=options["licence"],
                    job=stand_in(lambda share: show(share, COPYING_SHARE)),
                )
            complete_catalogs([imported.catalog], partial(self.tracked, description="Describing calls"))
            for problem in imported.problems:
                self.refuse(problem)
            return imported.summary()
        return None

    def show(self, result: dict[str, Any]) -> None:
        row = (result["name"], result["types"], result["exemplars"], result["added"], len(result["problems"]))
        self.table(["catalog", "call types", "exemplars", "added now", "problems"], [row])
        self.stdout.write("".join(f"\n{note}" for note in result["notes"]))
