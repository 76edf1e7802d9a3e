"""Recognising an annotation file: which sheet holds the table, and what each column is."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from annotations.core.numbers import CLOCK, PLAIN, SECONDS, split_unit
from annotations.core.tables import heading_key
from annotations.exchange.exporting.columns import OF_LABELS
from annotations.exchange.importing.clocks import DATED, NAMED_MONTH
from annotations.exchange.importing.headings import HeadedTable, sheets_and_tops, widest_line
from annotations.exchange.importing.own_exports import refuse_archives, refuse_tables_without_calls
from annotations.exchange.importing.textgrid import OPENING, textgrid
from annotations.vocabulary.folders import TYPE

# What a column can be, and the headings that say so, the likeliest first.
ROLES = {
    "file": "file, begin file, file name, sound file, sound files, wav filename, wav file, wav, audio file, audio, "
    "recording, recording name, begin path, path, file path, audio path, audio filename, in file",
    "start": "start, begin time, start time, begin, onset, left time, onset time, time start, t start, t1, "
    "file begin sec, start seconds, from, time",
    "end": "end, end time, stop, stop time, offset, right time, offset time, time end, t end, t2, file end sec, to",
    "duration": "duration, delta time, length, call length, dur",
    "file_offset": "file offset",
    "low": "low, low freq, low frequency, bottom freq, min freq, freq min, min frequency, freq low, f min, f low, "
    "low freq hz",
    "high": "high, high freq, high frequency, top freq, max frequency, freq max, freq high, f max, f high, "
    "high freq hz",
    "channel": "channel, chan, ch",
    "label": "label, annotation, tag, class, call type, sound type, type, call, name, text, labels, tags, "
    "predicted label, prediction, top1match",
    "unsure": "unsure",
    "pods": "pods, pod, matriline, matrilines",
    "note": "note, notes, comments, comment, remarks",
    "species": "species, class species, sound id species, common name, scientific name, species code",
    "author": "annotator, analyst, observer",
    "score": "score, confidence, probability, prob, detection score",
    "clock": "utc, start datetime, begin date time, start utc, start time utc, time utc, datetime utc, datetime, "
    "timestamp, start local, local time",
    "clock_end": "end datetime, end utc, end time utc, end local",
    "date": "date, begin date, start date, date utc",
    "station": "station, site, hydrophone",
}
PLUMBING = {
    "selection": "selection",
    "view": "view",
    "path": "begin path, file path",
    "extent": "is box, annotation level",
    "sure": "kw certain, confidence indicator label",
    "start_sample": "start sample",
    "channel_bits": "channel bitmap",
}
APLOSE = {"shape": "type", "row_id": "annotation id, result id", "replaces": "is update of id"}
CLOCK_ROLES = ("clock", "clock_end", "date", "station")
KEPT_TOO = {"species", "author", "score", "extent", "sure", "start_sample", "channel_bits", *APLOSE, *CLOCK_ROLES}
"""The roles whose columns are exported again like those with no role, since they say more than Orchive takes."""
OWN = ("id", "recording_sha256", "catalog", "status", "author", "label_as_typed", "whole_file", *OF_LABELS)
"""What Orchive's exports add. They mean this only in a table that has `recording_sha256`."""
AUDACITY = ["start", "end", "label"]
BIRDNET_AUDACITY = [*AUDACITY, "confidence"]
SCORE = r"(0?[.,]\d+|[01]([.,]0*)?|\d([.,]\d+)?e-\d+|[\d.,]+ ?%)$"


@dataclass(frozen=True)
class Layout(HeadedTable):
    """An annotation file. Audacity's labels have no header, and get AUDACITY."""

    @property
    def is_audacity(self) -> bool:
        return self.header[1] is AUDACITY or self.header[1] is BIRDNET_AUDACITY

    @cached_property
    def is_own(self) -> bool:
        """Whether Orchive exported it."""
        return bool(self._headed("recording sha256"))

    @cached_property
    def is_aplose(self) -> bool:
        marks = ("annotation", "annotator", "start datetime, is box, is update of id")
        return not self.is_own and all(map(self._headed, marks))

    @cached_property
    def is_pamguard(self) -> bool:
        marks = (("channel bitmap", "uid, utc milliseconds"), ("start sample", "start seconds"))
        return not self.is_own and any(all(map(self._headed, together)) for together in marks)

    @cached_property
    def columns(self) -> dict[str, str]:
        """The heading for each role that the table has."""
        found = self._first_headed(ROLES | PLUMBING)
        found |= self._first_headed(self._tools_columns())
        if self.is_own:
            found = {role: heading for role, heading in found.items() if role not in KEPT_TOO}
        # In Kaleidoscope's tables, the offset is where a sound starts. Beside an onset, it is where it ends.
        if "start" not in found and "duration" in found and heading_key(found.get("end", "")) in ("offset", "offsets"):
            found["start"] = found.pop("end")
        self._settle_times(found)
        if "score" in found and (not self._holds(SCORE, found["score"]) or self._is_grade(found["score"])):
            del found["score"]
        if label := self._label_column(found):
            found["label"] = label
        # In APLOSE these are the box's band. Elsewhere they are the ends of a whistle.
        if "low" not in found and ("extent" in found or ("author" in found and self._headed("dataset"))):
            edges = {"low": self._headed("start frequency"), "high": self._headed("end frequency")}
            found |= {role: match[0] for role, match in edges.items() if match}
        # In Raven, Max Freq is where the power is greatest. Elsewhere it is the top of the box.
        if "high" not in found and "selection" not in found and (top := self._headed("max freq")):
            found["high"] = top[0]
        if self.is_own:
            found |= self._first_headed({role: role for role in OWN})
            # A release, and an export of version 0.2, have other headings for some of these.
            others = {"label_species": "call species", "score": "score"}
            if self._headed("clip start s"):
                others |= {"label_species": "species", "author": "boxed by", "kind": "kind"}
            found = self._first_headed(others) | found
        return self._with_chosen(found, ROLES)

    def _tools_columns(self) -> dict[str, str]:
        """The headings that have a role only in one tool's tables."""
        if self.is_aplose:
            return APLOSE
        if self.is_pamguard:
            return {"low": "f1", "high": "f2"}
        # BirdNET puts its confidence where Kaleidoscope has a distance, and gives no second match.
        if self._headed("in file") and not self._headed("top2match"):
            return {"score": "top1dist"}
        return {}

    def _is_grade(self, heading: str) -> bool:
        """Whether a column holds a person's grades. A 1, 2 or 3 is no score, however often it is 1."""
        cells = self._filled(heading)
        return all(map(str.isdecimal, cells)) and bool(set(cells) - {"0", "1"})

    @cached_property
    def is_machine_made(self) -> bool:
        """Whether it names no annotator, and holds predictions or scores finer than a person's "no, perhaps, yes".

        So do BirdNET's and PAMGuard's tables, whatever their scores.
        """
        cells = self._filled(self.columns.get("score", ""))
        scores = {cell.replace(",", ".").strip("0.") for cell in cells if re.match(SCORE, cell, re.IGNORECASE)}
        predicts = heading_key(self.columns.get("label", "")).startswith(("predict", "top1match"))
        predicts |= bool(cells) and (self.is_audacity or bool(self._headed("scientific name, species code")))
        # Only the marks that a person makes on PAMGuard's spectrogram have f1 and f2.
        predicts |= self.is_pamguard and not self._headed("f1")
        return "author" not in self.columns and (predicts or bool(scores - {"", "5", "1"}))

    def _settle_times(self, found: dict[str, str]) -> None:
        """Settle which columns are offsets and which are clocks.

        A start or an end that holds dates is a clock. A file with a start in it needs none, except in APLOSE.
        """
        for offset, clock in (("start", "clock"), ("end", "clock_end")):
            if offset in found and any(self._holds(form.pattern, found[offset]) for form in (DATED, NAMED_MONTH)):
                found[clock] = found.pop(offset)
        if "date" in found and "clock" not in found and self._holds(r"\d+:\d\d", found.get("start", "")):
            found |= {"clock": found["start"]} | ({"clock_end": found["end"]} if "end" in found else {})
        if "clock" not in found or ({"file", "start"} <= found.keys() and not self.is_aplose):
            for role in CLOCK_ROLES:
                found.pop(role, None)

    def _label_column(self, found: Mapping[str, str]) -> str | None:
        """The column that holds call types, or else the likeliest by its heading, or else the first that holds text."""
        named, species = self._headed(ROLES["label"]), self._headed(ROLES["species"])
        if named and (self.is_own or heading_key(named[0]) == "label"):
            return named[0]
        # Raven's measurements all carry a unit in brackets, while its label column has any name.
        taken = {*found.values(), *species}
        free = [name for name in self.headings if name not in taken and "(" not in name and self._headed("selection")]
        candidates = [name for name in named + species + free if self._holds(rf"{TYPE}\b", name)]
        candidates += self._headed("call type") if species and not self._headed("annotation, tag, class") else []
        # "Species" says more than "type" or "name", which may be of anything.
        likeliest = self._headed("label, annotation, tag, class, species")
        candidates += [name for name in likeliest + named + species if self._holds(".", name)]
        candidates += [name for name in free if self._holds(r"[^\W\d]", name)]
        return next(iter(candidates + named + species), None)


def recognise(path: Path, sheet: str = "", columns: Mapping[str, str] | None = None) -> Layout:
    """The first sheet that has a start and an end or a duration, unless `sheet` and `columns` say otherwise."""
    refuse_archives(path)
    sheets, tops = sheets_and_tops(path, sheet)
    if any(cells[0].startswith(OPENING) for _, top in tops for _, cells in top[:1]):
        grid = textgrid(path)
        tops = [(grid, grid.top())]
    for _, top in tops:
        for _, cells in top:
            refuse_tables_without_calls(cells)
    starts, ends = (
        {heading_key(name) for role in roles for name in ROLES[role].split(",")}
        for roles in (("start", "clock"), ("end", "duration", "clock_end"))
    )
    for grid, top in tops:
        for number, cells in top:
            keys = {heading_key(split_unit(cell, SECONDS)[0]) for cell in cells}
            if (keys & starts and keys & ends) or keys >= {"offset", "duration"}:
                return Layout(grid, sheets, (number, cells), columns or {})
    for grid, top in tops:
        number, cells = next((line for line in top if any(line[1][1:])), (0, []))
        if cells and all(PLAIN.fullmatch(cell) or CLOCK.fullmatch(cell) for cell in cells[:2]):
            is_scored = re.fullmatch(r"[01][.,]\d+", " ".join(cells[len(AUDACITY) :]).strip())
            return Layout(grid, sheets, (number - 1, BIRDNET_AUDACITY if is_scored else AUDACITY), columns or {})
    grid, header = widest_line(tops)
    return Layout(grid, sheets, header, columns or {})
