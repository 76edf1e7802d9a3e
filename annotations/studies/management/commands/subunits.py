from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from analysis.subunits.corpus import StudyCall
from analysis.subunits.results import LeftOut, Settings
from analysis.subunits.study import FEWEST_EXEMPLARS, TooFewExemplars, run_study
from analysis.voices.tracker import trace_voices
from annotations.core.commands import add_channel
from annotations.core.errors import Refused
from annotations.studies.contour_tables import read_contours
from annotations.studies.folder_command import FolderCommand
from annotations.studies.subunits.tables import held_out_text, study_tables


class Command(FolderCommand):
    help = "Test whether call types are built from shared subunits, on a labelled folder or a table of contours."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "source",
            type=Path,
            metavar="DIR|CONTOURS.csv",
            help="a folder as for import_catalog, or a table with call, label, time_s, frequency_hz, [voice], [day]",
        )
        parser.add_argument(
            "--min-exemplars",
            type=int,
            default=Settings.min_exemplars,
            metavar="N",
            help="leave out types with fewer calls; default %(default)s",
        )
        parser.add_argument("--no-filter", action="store_true", help="let every type be a candidate for every call")
        parser.add_argument(
            "--others",
            type=Path,
            action="append",
            default=[],
            metavar="DIR|CSV",
            help="also match these calls against the subunits; may be repeated",
        )
        parser.add_argument("--seed", type=int, default=Settings.seed, metavar="N", help="default %(default)s")
        parser.add_argument(
            "--hold-out",
            choices=["days", "calls"],
            default=Settings.hold_out,
            help="whole days where they are known (the default), or single calls as in the paper",
        )
        add_channel(parser)

    def run(self, **options: Any) -> list[dict[str, Any]] | None:
        if options["min_exemplars"] < 1 or options["seed"] < 0:
            raise Refused("--min-exemplars must be 1 or more, and --seed 0 or more.")
        source, channel = options["source"], options["channel"]
        calls = self.read(source, channel)
        if not calls:
            return None
        others = [
            replace(call, label=str(path))
            for path in options["others"]
            for call in self.read(path, channel, labelled=False)
        ]
        fewest = max(options["min_exemplars"], FEWEST_EXEMPLARS)
        settings = Settings(fewest, not options["no_filter"], seed=options["seed"], hold_out=options["hold_out"])
        labelled = [call for call in calls if call.label]
        try:
            with self.progress("Studying") as report:
                self.findings = asdict(run_study(labelled, others, settings, lambda done: report(done, 1)).findings)
        except TooFewExemplars as error:
            raise Refused(f"{source}: {error} See --min-exemplars.") from error
        if unlabelled := [call.key for call in calls if not call.label]:
            self.findings["left_out"].insert(0, asdict(LeftOut("no label", unlabelled, [])))
        return self.models()

    def read(self, path: Path, channel: int, *, labelled: bool = True) -> list[StudyCall]:
        if path.is_dir():
            return [
                StudyCall(file.path.relative_to(path).as_posix(), name, trace_voices(clip), day=file.group)
                for file, name, clip in self.clips(path, channel)
            ]
        with self.refusing(path):
            return read_contours(path, labelled=labelled)
        return []

    def models(self) -> list[dict[str, Any]]:
        """The table of the models. Each row says what it was fitted to, and the shared one's what it found."""
        models = []
        for model in self.findings["models"]:
            more = ["calls", "types", "held_out", "left_out"]
            more += ["spellings", "composition", "others"] if model["model"] == "shared" else []
            models.append(model | {name: self.findings[name] for name in more})
        return models

    def show(self, result: list[dict[str, Any]]) -> None:
        found = self.findings
        left_out = sum(len(each["keys"]) for each in found["left_out"])
        self.stdout.write(
            f"{found['calls']} calls of {found['types']} types, in {found['settings']['splits']} splits "
            f"with seed {found['settings']['seed']}. Calls left out: {left_out}.\n{held_out_text(found)}\n\n"
        )
        self.show_tables(study_tables(found).values())
