from typing import Any

from django.core.management import CommandParser

from annotations.calls.saving.regrouping import Regrouped, regroup_collection
from annotations.core.commands import SiteCommand, progress_bar
from annotations.core.errors import Refused
from annotations.jobs.models import stand_in
from annotations.recordings.models import Collection


class Command(SiteCommand):
    help = "Work out again which boxes are one call. Verdicts, labels, and experts' joins and partings stay."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--collection", metavar="NAME", help="only this collection")

    def run(self, **options: Any) -> dict[str, int]:
        collections, name = Collection.objects.in_archive(), options["collection"]
        if name and not (collections := collections.filter(name__iexact=name)):
            raise Refused(f"There is no collection named “{name}”.")
        done = list[Regrouped]()
        with progress_bar() as bar:
            task = bar.add_task("Regrouping", total=len(collections))
            for collection in collections:
                job = stand_in(lambda share: bar.update(task, completed=len(done) + share))
                done.append(regroup_collection(collection.pk, job))
        return {field: sum(getattr(each, field) for each in done) for field in Regrouped._fields}

    def show(self, result: dict[str, int]) -> None:
        self.stdout.write(str(Regrouped(**result)))
