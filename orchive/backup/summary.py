"""What a backup holds and what it does not, for the person who made or restored it."""

from collections import Counter
from pathlib import Path
from typing import Any

from annotations.calls.models import Box


def summarise(file: Path, manifest: dict[str, Any]) -> dict[str, Any]:
    return {
        "file": str(file),
        "recordings": manifest["tables"]["recordings.recording"]["rows"],
        "annotations": Box.objects.annotations().without_staged().count(),
        "audio_files": len(manifest["audio"]),
        "folders_not_included": Counter(audio["folder"] for audio in manifest["audio_in_place"]),
        "problems": manifest["problems"],
    }


def describe(summary: dict[str, Any]) -> str:
    lines = [
        f"{summary['file']}: {summary['annotations']:,} annotations on {summary['recordings']:,} recordings and "
        f"catalog clips, with {summary['audio_files']:,} audio files."
    ]
    if folders := summary["folders_not_included"]:
        lines.append("Audio that was ingested in place is listed with its hashes but NOT included. Keep a copy of:")
        lines += [f"  {folder} ({count:,} files)" for folder, count in folders.items()]
    return "\n".join(lines)
