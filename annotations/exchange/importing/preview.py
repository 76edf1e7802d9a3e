"""What a plan comes to, in few enough words to store and to show."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Self

from django.template.defaultfilters import pluralize

from annotations.exchange.importing.plan import Planned, RowStatus

MOST_LISTED = 300
ROWS_SHOWN = 8


@dataclass
class Preview:
    counts: Counter[str] = field(default_factory=Counter)
    files: dict[str, dict[str, Any]] = field(default_factory=dict)
    labels: dict[str, dict[str, Any]] = field(default_factory=dict)
    rows: list[dict[str, Any]] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    known_lines: list[int] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)
    pods: set[str] = field(default_factory=set)

    @classmethod
    def at(cls, place: dict[str, Any]) -> Self:
        """The preview whose `place` this was."""
        preview = cls(**place)
        preview.counts, preview.left_out = Counter(preview.counts), Counter(preview.left_out)
        preview.pods = set(preview.pods)
        return preview

    def place(self) -> dict[str, Any]:
        """All of it as plain data, for a job that pauses."""
        return vars(self) | {"pods": sorted(self.pods)}

    def add(self, row: Planned) -> None:
        selection, recording = row.selection, row.recording
        self.counts[row.fate] += 1
        self.counts["unclear"] += row.meaning.unclear and row.fate == RowStatus.NEW
        self.counts["whole_file"] += selection.whole_file and row.fate == RowStatus.NEW
        self.counts["unstated"] += row.meaning.unstated and row.fate != RowStatus.PROBLEM
        if selection.left_out:
            self.left_out[selection.left_out] += 1
            return
        if row.fate == RowStatus.NEW:
            self.pods.update(row.meaning.pods)
        if row.fate == RowStatus.KNOWN and len(self.known_lines) < MOST_LISTED:
            self.known_lines.append(selection.line)
        if (problem := row_problem(row)) and len(self.problems) < MOST_LISTED:
            self.problems.append(problem)
        if selection.problem:
            return
        if len(self.rows) < ROWS_SHOWN:
            self.rows.append(as_read(row))
        found = {"id": recording.pk, "found": f"{recording} in {recording.collection}"} if recording else {}
        if recording or not row.by_clock:
            file: dict[str, Any] = {
                "name": selection.place,
                "rows": 0,
                "by_clock": row.by_clock and not selection.path,
                **found,
            }
            file = self.files.setdefault(selection.place, file)
            file["rows"] += 1
            if not recording:
                file["problem"] = row.problem
        if selection.label in self.labels or len(self.labels) < 10 * MOST_LISTED:
            self.labels.setdefault(selection.label, _label(row))["rows"] += 1

    def file_problems(self) -> list[str]:
        """One line for all the rows of a file that was not found."""
        missing = (file for file in self.files.values() if "problem" in file)
        return [f"{file['rows']:,} row{pluralize(file['rows'])}: {file['problem']}" for file in missing]

    def as_json(self) -> dict[str, Any]:
        """The preview to store and show. The files and labels that need a decision come first."""
        files = sorted(self.files.values(), key=lambda file: "problem" not in file)
        labels = sorted(self.labels.values(), key=lambda label: (not label["unclear"], -label["rows"]))
        return {
            "counts": {name: self.counts[name] for name in (*RowStatus, "unclear")},
            "file_labels": self.counts["whole_file"],
            "unstated": self.counts["unstated"],
            "left_out": dict(self.left_out),
            "pods": sorted(self.pods)[:MOST_LISTED],
            "files": files[:MOST_LISTED],
            "files_unlisted": len(files[MOST_LISTED:]),
            "labels": labels[:MOST_LISTED],
            "labels_unlisted": len(labels[MOST_LISTED:]),
            "rows": self.rows,
            "problems": self.problems,
            "known_lines": self.known_lines,
        }


def row_problem(row: Planned) -> str:
    """What is wrong with the row itself. A missing recording is told once, for all its rows."""
    is_own = row.problem and (row.recording or row.selection.problem or row.by_clock)
    return f"line {row.selection.line}: {row.problem}" if is_own else ""


def as_read(row: Planned) -> dict[str, Any]:
    names = ("start_s", "end_s", "low_hz", "high_hz", "label", "channel", "line")
    said = row.selection
    more = {"score": said.score, "clock": said.at and said.at.isoformat(), "whole_file": said.whole_file or None}
    file = said.file or (row.recording.name if row.by_clock and row.recording else None)
    return {"file": file, **{name: getattr(said, name) for name in names}} | {
        name: value for name, value in more.items() if value is not None
    }


def _label(row: Planned) -> dict[str, Any]:
    meaning = row.meaning
    words = ["no call: left out" if meaning.skip else meaning.label.name if meaning.label else "no label"]
    words += [f"a new {'type' if label.catalog else 'class'}"] if (label := meaning.label) and not label.pk else []
    words += ["unsure"] * meaning.unsure
    return {
        "typed": row.selection.label,
        "rows": 0,
        "meaning": ", ".join(words + list(meaning.pods)),
        "unclear": meaning.unclear,
    }
