from pathlib import Path
from typing import Any

import numpy as np
from django.core.management import CommandParser

from analysis.audio.reading import read_clip
from analysis.grouping.groups import NO_GROUP
from analysis.matching.matcher import MATCHER
from annotations.calls.choices import LONGEST_CALL_S
from annotations.core.commands import SiteCommand, add_channel


class Command(SiteCommand):
    help = "Sort sound files that each hold one call into groups by likeness. It needs no catalog."
    needs_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("files", nargs="+", metavar="FILE")
        add_channel(parser)

    def run(self, **options: Any) -> list[dict[str, Any]]:
        files, vectors, stored = [], [], []
        for file in self.tracked(options["files"], "Describing"):
            with self.refusing(file):
                call = MATCHER.describe(read_clip(Path(file), options["channel"], longest_s=LONGEST_CALL_S), None, None)
                files.append(file)
                vectors.append(call.vector)
                stored.append(call.to_bytes())
        with self.progress("Grouping") as report:
            grouping = MATCHER.group(
                np.array(vectors),
                lambda positions: {position: MATCHER.from_bytes(stored[position]) for position in positions},
                lambda share: report(share, 1),
            )
        return [
            {"file": file, "group": None if group == NO_GROUP else group + 1, "typicality": round(typicality, 3)}
            for file, group, typicality in zip(
                files, grouping.groups.tolist(), grouping.typicality.tolist(), strict=True
            )
        ]

    def show(self, result: list[dict[str, Any]]) -> None:
        if not result:
            return
        ordered = sorted(result, key=lambda row: (row["group"] or np.inf, -row["typicality"]))
        self.table(
            ["group", "file, the most typical first"], [(row["group"] or "none", row["file"]) for row in ordered]
        )
        groups = [row["group"] for row in result]
        self.stdout.write(f"Groups: {len(set(groups) - {None})}. Calls like no other: {groups.count(None)}.")
