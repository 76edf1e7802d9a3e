from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from analysis.matching.evaluation import evaluate
from analysis.matching.methods import METHOD_NAMES, LabelledCall
from annotations.core.commands import add_channel
from annotations.core.errors import Refused
from annotations.studies.evaluations.tables import evaluation_tables, scores_of
from annotations.studies.folder_command import FolderCommand


class Command(FolderCommand):
    help = "Score how well calls in a labelled folder are named. A call is never matched against its own group."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("folder", type=Path, metavar="DIR", help="laid out as for import_catalog")
        parser.add_argument("--queries", type=Path, metavar="DIR", help="match these against DIR instead")
        parser.add_argument(
            "--method",
            default="default",
            choices=[*METHOD_NAMES, "all"],
            metavar="M",
            help="default, all, or EXTRACTOR-MATCHING-SCALE such as sacf-dtw-hz",
        )
        add_channel(parser)

    def run(self, **options: Any) -> list[dict[str, Any]] | None:
        folder, other = options["folder"], options["queries"]
        references = self.read(folder, options["channel"])
        queries = self.read(other, options["channel"]) if other and other.resolve() != folder.resolve() else None
        if not references or queries == []:
            return None
        methods = METHOD_NAMES if options["method"] == "all" else [options["method"]]
        with self.progress("Matching") as report:
            evaluations = evaluate(references, queries, methods, report)
        if not evaluations[0].n:
            raise Refused(f"{other or folder}: no call has a call of its type, from another group, to be matched with")
        return list(map(scores_of, evaluations))

    def read(self, folder: Path, channel: int) -> list[LabelledCall]:
        return [LabelledCall(clip, name, file.group or None) for file, name, clip in self.clips(folder, channel)]

    def show(self, result: list[dict[str, Any]]) -> None:
        self.show_tables(evaluation_tables(result))
