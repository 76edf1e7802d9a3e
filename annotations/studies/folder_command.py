"""What the commands that work on labelled calls outside the site have in common."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

from analysis.audio.reading import read_clip
from analysis.clip import Clip
from annotations.calls.choices import LONGEST_CALL_S
from annotations.core.commands import SiteCommand
from annotations.studies.evaluations.tables import Table
from annotations.vocabulary.folders import LabelledFile, read_folder
from annotations.vocabulary.spelling import label_key


class FolderCommand(SiteCommand):
    needs_database = False

    @cached_property
    def _spellings(self) -> dict[str, str]:
        return {}

    def clips(self, folder: Path, channel: int) -> Iterator[tuple[LabelledFile, str, Clip]]:
        """Each usable file, its type as that was first spelled, and its sound. The others are refused."""
        with self.refusing(folder):
            found = read_folder(folder)
            for problem in found.problems:
                self.refuse(problem)
            for file in self.tracked(found.files, "Reading"):
                with self.refusing(file.path):
                    name = self._spellings.setdefault(label_key(file.call_type), file.call_type)
                    yield file, name, read_clip(file.path, channel, longest_s=LONGEST_CALL_S)

    def show_tables(self, tables: Iterable[Table]) -> None:
        for table in tables:
            self.table(table.headings, table.rows, table.title)
            self.stdout.write("")
