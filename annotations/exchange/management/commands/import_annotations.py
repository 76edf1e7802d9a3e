from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from django.core.management import CommandParser
from django.template.defaultfilters import pluralize

from annotations.core.commands import SiteCommand
from annotations.core.streams import table
from annotations.exchange.import_options import add_import_arguments, choices_in, only_one
from annotations.exchange.importing.plan import Choices, Plan, Planned, RowStatus
from annotations.exchange.importing.preview import Preview, as_read, row_problem
from annotations.exchange.importing.storage import HasProblems, drop_if_empty, import_rows
from annotations.exchange.importing.undo import undo
from annotations.exchange.models import Batch
from annotations.jobs.models import stand_in
from annotations.people.models import User
from annotations.vocabulary.models import Label

LINES_SHOWN = 20


class Command(SiteCommand):
    help = "Import annotations or a detector's run from a table: all of it, or nothing if a row has a problem."

    def add_arguments(self, parser: CommandParser) -> None:
        add_import_arguments(parser)
        parser.add_argument("--recording", type=int, metavar="ID", help="for a table that is about one recording")
        parser.add_argument("--station", default="", metavar="NAME", help="for rows with clock times")
        parser.add_argument("--detector", metavar="NAME", help="add the rows to this run; '' takes them as people's")
        parser.add_argument("--holds", metavar="LABEL", help="what rows with no label are, such as orca")
        parser.add_argument("--label", action="append", default=[], metavar="TYPED=LABEL", help="or =none, or =skip")
        parser.add_argument("--author", metavar="NAME", help="import as this person, with their rights")
        parser.add_argument("--verified", action="store_true", help="import labelled rows as verified")

    def run(self, **options: Any) -> dict[str, Any] | None:
        if options["undo"]:
            imported = Batch.objects.filter(pk=options["undo"], is_logbook=False).exclude(imported_at=None)
            return {"kept": undo(only_one(imported, "import", options["undo"]), None, stand_in())}
        path, name = options["file"], options["author"]
        author = only_one(User.objects.filter(username__iexact=name), "account", name) if name else None
        with self.refusing(path):
            plan = Plan(path, path.name, _choices(options), author)
            batch = Batch(name=path.name[:255], author=author, choices=asdict(plan.choices))
            # Only JSON lists every row, which takes memory.
            every = list(plan) if options["json"] else []
            rows = [as_read(row) for row in every if not row.selection.problem]
            preview = (
                self.preview(every or plan) if options["dry_run"] else self.store(batch, plan, options["good_rows"])
            )
            problems = (list(filter(None, map(row_problem, every))) or preview.problems) + preview.file_problems()
            if options["problems"]:
                with options["problems"].open("xb") as file:
                    file.writelines(table(plan.problem_rows()))
            found = {"sheet": plan.layout.grid.sheet, "columns": plan.layout.columns, "dry_run": options["dry_run"]}
            found["detector"], found["holds"] = plan.detector or None, options["holds"]
            return {**preview.as_json(), **found, "rows": rows or preview.rows, "problems": problems, "batch": batch.pk}
        return None

    def preview(self, rows: Iterable[Planned]) -> Preview:
        preview = Preview()
        for row in self.tracked(rows, "Reading"):
            preview.add(row)
        return preview

    def store(self, batch: Batch, plan: Plan, good_rows_only: bool) -> Preview:
        try:
            with self.progress("Importing") as show:
                preview = import_rows(batch, plan, stand_in(lambda done: show(done, 1)), good_rows_only=good_rows_only)
            assert preview, "the batch is new"
            drop_if_empty(batch, preview)
        except HasProblems as error:
            batch.pk, preview = None, error.preview
            hints = ["--recording ID chooses one."] * bool(preview.file_problems())
            hints += ["--good-rows imports the other rows."] * bool(preview.counts[RowStatus.NEW])
            self.refuse(" ".join([f"{error}.", *hints]), batch.name)
        return preview

    def show(self, result: dict[str, Any]) -> None:
        if "kept" in result:
            self.stdout.write(
                f"The import was undone. {result['kept']:,} rows stay, for people's work or other imports."
            )
            return
        columns = ", ".join(f"{role} = {heading}" for role, heading in result["columns"].items())
        self.stdout.write(f"Columns{result['sheet'] and ' of ' + result['sheet']}: {columns}\n\n")
        labels = [(x["typed"], x["rows"], x["meaning"] + " (unclear)" * x["unclear"]) for x in result["labels"]]
        self.table(["label as typed", "rows", "becomes"], labels[:LINES_SHOWN])
        self.stdout.write("\n" + "".join(f"{problem}\n" for problem in result["problems"][:LINES_SHOWN]))
        counts = result["counts"]
        if result["detector"]:
            self.stdout.write(f"The rows are proposals, of the run “{result['detector']}”. --detector names another.")
        if result["unstated"] and not result["holds"]:
            self.stdout.write(
                f"{result['unstated']:,} rows do not say what made the sound, so none counts as an orca. "
                "If they are orcas, import with --holds orca (after --undo, if they are in already)."
            )
        for reason, count in result["left_out"].items():
            self.stdout.write(f"{count:,} {pluralize(count, 'row is,rows are')} left out: {reason}.")
        if result["file_labels"]:
            self.stdout.write(
                f"{result['file_labels']:,} rows label a whole file. They count as presence, not as calls."
            )
        added = f"were imported as batch {result['batch']}" if result["batch"] else "are new"
        self.stdout.write(
            f"{counts[RowStatus.NEW]:,} rows {added}. {counts[RowStatus.KNOWN]:,} are already there, "
            f"{counts[RowStatus.NO_CALL]:,} mark no call, and {counts[RowStatus.PROBLEM]:,} have a problem."
        )


def _choices(options: dict[str, Any]) -> Choices:
    choices = choices_in(options)
    choices.verified, choices.recording = options["verified"], options["recording"]
    choices.station, choices.detector = options["station"], options["detector"]
    if name := options["holds"]:
        choices.holds = only_one(Label.objects.spelled(name), "label", name).pk
    for typed, _, name in (pair.rpartition("=") for pair in options["label"]):
        choices.labels[typed] = (
            name if name in ("none", "skip") else str(only_one(Label.objects.spelled(name), "label", name).pk)
        )
    return choices
