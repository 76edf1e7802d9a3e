"""A backup is a zip: manifest.json, JSON lines for each table, and the site's own audio, releases and scanned pages.

The manifest names the migrations that the tables were at. A later release restores them in that shape and then
migrates them, so a backup never needs more than the migrations that an upgrade needs anyway.
"""

import base64
from datetime import date, time, timedelta
from uuid import UUID

from django.utils.duration import duration_iso_string

FORMAT = 1
MANIFEST = "manifest.json"


def table_entry(label: str) -> str:
    return f"tables/{label}.jsonl"


def audio_entry(path: str) -> str:
    return f"audio/{path}"


def release_entry(sha256: str) -> str:
    return f"releases/{sha256}.zip"


def page_entry(sha256: str) -> str:
    return f"pages/{sha256}.jpg"


def as_text(value: object) -> str:
    """What JSON lacks, in the form that the field's `to_python` reads back exactly."""
    match value:
        case bytes() | memoryview():
            return base64.b64encode(value).decode()
        case date() | time():
            return value.isoformat()
        case timedelta():
            return duration_iso_string(value)
        case UUID():
            return str(value)
    raise TypeError(f"A backup cannot hold a {type(value).__name__}.")
