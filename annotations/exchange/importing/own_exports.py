"""Recognising the files that Orchive writes which hold no calls, so that none is ever read as if it did."""

import zipfile
from collections.abc import Iterable
from pathlib import Path

from annotations.core.errors import Refused
from annotations.core.tables import heading_key
from annotations.exchange.exporting.columns import STRETCHES

_WORKED_OUT = "A site works that out from its calls: import the csv export"
_NOT_CALLS = {
    "voice, time_s, frequency_hz": f"Orchive's export of contours. {_WORKED_OUT}",
    "unit, voice, shared, call": f"Orchive's table of subunits. {_WORKED_OUT}",
    "recorded_s, examined_s, state": f"Orchive's table of presence. {_WORKED_OUT}",
    "hours_recorded, hours_examined": f"Orchive's table of presence. {_WORKED_OUT}",
    "calls, verified, types, pods": f"Orchive's table of encounters. {_WORKED_OUT}",
    "change, id, before, after": "a list of changes between releases. Import the later release's manifest.csv",
    **dict.fromkeys(
        ("organization_code", "deployment_code"), "a Makara table, which is about deployments and hours, not calls"
    ),
}
"""Orchive's exports that hold no calls, by the headings that tell each."""


def refuse_tables_without_calls(header: Iterable[str]) -> None:
    keys = set(map(heading_key, header))
    for headings, what in _NOT_CALLS.items():
        if keys >= set(map(heading_key, headings.split(","))):
            raise Refused(f"it is {what}")
    if keys - {"problem"} == set(map(heading_key, STRETCHES)):
        raise Refused(
            "it is Orchive's export of stretches, which say where people looked and are no calls. "
            "Only a backup takes them to another site"
        )


def refuse_archives(path: Path) -> None:
    """Refuse a zip that is no workbook, and say which of its files to import."""
    if not zipfile.is_zipfile(path):
        return
    try:
        with zipfile.ZipFile(path) as archive:
            names = archive.namelist()
    except zipfile.BadZipFile:
        return
    if "manifest.csv" in names:
        what = "a release" if "CITATION.txt" in names else "Orchive's export of clips"
        raise Refused(f"it is {what}, as a zip. Unpack it, and import its manifest.csv")
    if "detections.csv" in names:
        raise Refused("it is a zip of Makara tables, which are about deployments and hours, not calls")
    if names and all(name.endswith((".txt", ".TextGrid", ".csv")) for name in names):
        raise Refused("it is a zip of several tables. Unpack it, and import each")
