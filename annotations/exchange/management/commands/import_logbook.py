from dataclasses import asdict
from typing import Any

from django.core.management import CommandParser

from annotations.core.commands import SiteCommand
from annotations.core.errors import Refused
from annotations.core.streams import table
from annotations.exchange.import_options import add_import_arguments, choices_in, only_one
from annotations.exchange.importing.logbook.plan import LogPlan
from annotations.exchange.importing.logbook.storage import LogHasProblems, import_log
from annotations.exchange.importing.plan import RowStatus
from annotations.exchange.importing.undo import undo
from annotations.exchange.models import Batch
from annotations.jobs.models import stand_in
from annotations.recordings.templatetags.lengths import offset

LINES_SHOWN = 20


class Command(SiteCommand):
    help = "Date tapes from a logbook's table: all of it, or nothing if a row has a problem."

    def add_arguments(self, parser: CommandParser) -> None:
        add_import_arguments(parser)

    def run(self, **options: Any) -> dict[str, Any] | None:
        if (pk := options["undo"]) is not None:
            if options["dry_run"]:
                raise Refused("--dry-run is for an import, not for --undo")
            batch = only_one(Batch.objects.filter(pk=pk, is_logbook=True).exclude(imported_at=None), "logbook", pk)
            return {"batch": pk, "segments": [], "problems": [], "kept": undo(batch, None, stand_in())}
        path = options["file"]
        with self.refusing(path), self.progress("Reading") as show:
            plan = LogPlan(path, choices_in(options), None, lambda done: show(done, 1))
            batch = Batch(name=path.name[:255], is_logbook=True, choices=asdict(plan.choices))
            try:
                dry = options["dry_run"]
                outcome = plan.outcome() if dry else import_log(batch, plan, good_rows_only=options["good_rows"])
            except LogHasProblems as error:
                outcome = error.outcome
                hint = " --good-rows imports the other rows." * bool(outcome.counts[RowStatus.NEW])
                self.refuse(f"{error}.{hint}", batch.name)
            if options["problems"]:
                with options["problems"].open("xb") as file:
                    file.writelines(table(plan.problem_rows(outcome)))
            return {
                "batch": batch.pk,
                "segments": outcome.segments,
                "problems": [{"line": row.line, "reason": row.problem} for row in outcome.problems],
                "counts": outcome.counts,
                "replacing": outcome.replacing,
                "columns": plan.layout.columns,
            }
        return None

    def show(self, result: dict[str, Any]) -> None:
        if "kept" in result:
            kept = f"{result['kept']:,} recordings keep their segments, for later changes or other logs."
            self.stdout.write(f"The import was undone. {kept}")
            return
        self.stdout.write(f"Columns: {', '.join(f'{role} = {name}' for role, name in result['columns'].items())}\n\n")
        rows = [
            (
                each["name"],
                offset(each["start_s"]),
                offset(each["end_s"]),
                each["shown"],
                each["station"] or "",
                each["pods"],
            )
            for each in result["segments"][:LINES_SHOWN]
        ]
        self.table(["recording", "from", "to", "start", "station", "pods"], rows)
        problems = "".join(f"line {each['line']}: {each['reason']}\n" for each in result["problems"][:LINES_SHOWN])
        self.stdout.write(f"\n{problems}")
        if result["replacing"]:
            self.stdout.write(f"{result['replacing']:,} rows replace a date from the file or from an earlier log.")
        counts, added = result["counts"], f"were imported as batch {result['batch']}" if result["batch"] else "are new"
        self.stdout.write(
            f"{counts[RowStatus.NEW]:,} rows {added}. {counts[RowStatus.KNOWN]:,} are already there, "
            f"and {counts[RowStatus.PROBLEM]:,} have a problem."
        )
