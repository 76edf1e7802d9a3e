from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from annotations.core.errors import Refused
from annotations.exchange.calls_command import CallsCommand
from annotations.exchange.exporting.export import Export
from annotations.exchange.exporting.formats import FORMATS, download
from annotations.exchange.filter_options import add_filters, filters_in

COUNTED = {"annotations": "annotation", "proposals": "proposal", "stretches": "stretch", "clips": "clip"}
COUNTED |= {"file_labels": "file label"}


class Command(CallsCommand):
    help = "Write annotations to a file. Private collections are included."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "target", nargs="?", default=".", type=Path, metavar="FILE", help="or a folder to put it in"
        )
        parser.add_argument("--format", choices=FORMATS, default="csv")
        add_filters(parser)
        parser.add_argument("--status")
        parser.add_argument("--proposals", action="store_true", help="add the detector's likely proposals")
        parser.add_argument("--boxes", action="store_true", help="a row for each person's box, not for each call")
        parser.add_argument("--no-measure", action="store_true", help="leave calls that were never opened unmeasured")

    def run(self, **options: Any) -> dict[str, Any] | None:
        export = Export(None, filters_in(options), options["proposals"], options["boxes"])
        file, target = download(export, options["format"]), options["target"]
        target = target / file.name if target.is_dir() else target
        if target.exists():
            raise Refused(f"{target}: it exists, and an export never replaces a file")
        if options["format"] in ("csv", "contours", "clips") and not options["no_measure"]:
            self.measure(export.unmeasured())
        if options["format"] in ("csv", "clips"):
            self.count_encounters(export.places)
        draft = target.with_name(f"{target.name}.part")
        with self.refusing(target):
            try:
                with draft.open("wb") as written:
                    written.writelines(self.tracked(file.chunks, "Writing"))
                draft.replace(target)
            finally:
                draft.unlink(missing_ok=True)
            return {"file": str(target), "annotations": 0, **export.written}
        return None

    def show(self, result: dict[str, Any]) -> None:
        counts = [(result[many], one, many) for many, one in COUNTED.items() if result.get(many)]
        held = ", ".join(f"{count:,} {one if count == 1 else many.replace('_', ' ')}" for count, one, many in counts)
        self.stdout.write(f"Wrote {result['file']}, with {held or 'no rows'}.")
