from collections.abc import Callable
from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from analysis.clip import Band, Clip, Span
from analysis.detection.files import detect_in_file, map_excerpts
from analysis.detection.scanner import Detection
from annotations.calls.assignment.box_comparison import same_sound
from annotations.calls.bounded import CONTEXT_S
from annotations.calls.choices import DEFAULT_THRESHOLD
from annotations.core.commands import SiteCommand
from annotations.core.database import prepare_site
from annotations.core.errors import Refused

HEADINGS = {"start_s": "start (s)", "end_s": "end (s)", "low_hz": "low (Hz)", "high_hz": "high (Hz)"}
NOTHING = {"type": "no good match", "sound": "unknown"}


class Command(SiteCommand):
    help = "Find the likely orca calls in sound files of any length."
    needs_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("files", nargs="+", metavar="FILE")
        parser.add_argument("--channel", type=int, metavar="N", help="counted from 1; default: every channel")
        parser.add_argument(
            "--threshold", type=float, default=DEFAULT_THRESHOLD, metavar="SCORE", help="the least listed; default 0.5"
        )
        parser.add_argument("--all", action="store_true", help="list other and faint sounds too, whatever they score")
        parser.add_argument("--types", action="store_true", help="suggest call types from the imported catalogs")

    def run(self, **options: Any) -> list[dict[str, Any]]:
        if not 0 <= options["threshold"] <= 1:
            raise Refused("The threshold is a score from 0 to 1.")
        if options["types"]:
            prepare_site()
        name_type = type_namer() if options["types"] else None
        answers = []
        for file in options["files"]:
            with self.refusing(file), self.progress("Scanning") as progress:
                heard = detect_in_file(Path(file), options["channel"], progress)
                found = [
                    (channel, detection)
                    for channel, detections in heard.channels.items()
                    for detection in detections
                    if options["all"] or detection.score >= options["threshold"]
                ]
                calls = merge_channels(found)
                rows = [as_json(detection, channels) for detection, channels in calls]
                if options["all"]:
                    for row, (detection, _) in zip(rows, calls, strict=True):
                        row["sound"] = "orca" if detection.score >= DEFAULT_THRESHOLD else detection.other_sound or None
                if name_type:
                    boxes = [(channels[0], box) for box, channels in calls if box.score >= options["threshold"]]
                    names = iter(map_excerpts(Path(file), boxes, CONTEXT_S, name_type))
                    for row in rows:
                        row["type"] = next(names) if row["score"] >= options["threshold"] else None
                facts = {"duration_s": heard.duration_s, "damage": heard.damage, "model": "Built-in detector"}
                answers.append({"file": file, "detections": rows, **facts})
        return answers

    def show(self, result: list[dict[str, Any]]) -> None:
        for answer in result:
            calls = answer["detections"]
            damage = f" Damaged. {answer['damage']}" if answer["damage"] else ""
            noun = "sound" if calls and "sound" in calls[0] else "call"
            self.stdout.write(f"{answer['file']}: {len(calls) or 'no'} {noun}{'s' * (len(calls) != 1)}.{damage}")
            if calls:
                keys = [key for key in calls[0] if key != "channel"]
                self.table([HEADINGS.get(key, key) for key in keys], [[cell(c, key) for key in keys] for c in calls])


def cell(call: dict[str, Any], key: str) -> str:
    value = call[key]
    return ", ".join(map(str, value)) if isinstance(value, list) else NOTHING[key] if value is None else str(value)


def merge_channels(found: list[tuple[int, Detection]]) -> list[tuple[Detection, list[int]]]:
    """Each call in order of time, as its best channel hears it, with all its channels from the best down."""
    groups: list[list[tuple[int, Detection]]] = []
    for channel, box in sorted(found, key=lambda each: each[1].start_s):
        for group in reversed(groups[-10:]):
            if same_sound(group[0][1], box) and all(channel != other for other, _ in group):
                group.append((channel, box))
                break
        else:
            groups.append([(channel, box)])
    ranked = [sorted(group, key=lambda each: (-each[1].score, each[0])) for group in groups]
    calls = [(group[0][1], [channel for channel, _ in group]) for group in ranked]
    return sorted(calls, key=lambda call: call[0].start_s)


def as_json(detection: Detection, channels: list[int]) -> dict[str, Any]:
    box = {name: getattr(detection, name) for name in ("start_s", "end_s", "score", "low_hz", "high_hz")}
    return {**box, "channel": channels[0], "channels": sorted(channels)}


def type_namer() -> Callable[[Clip, Span, Band], str | None]:
    """A function that names the best call type for a box in a clip, or gives None if none fits."""
    # The matcher is slow to load, and finding calls does not need it.
    from analysis.matching.matcher import MATCHER
    from annotations.matching.predictions import complete_catalogs
    from annotations.matching.references.indexes import site_references
    from annotations.matching.references.scope import scope_for_files
    from annotations.vocabulary.models import Catalog, Label

    scope = scope_for_files()
    if not scope.types:
        raise Refused("There is no catalog of real calls to take types from. Add one with `orchive import_catalog`.")
    complete_catalogs(Catalog.objects.filter(simulated=False))
    names = dict(Label.objects.filter(pk__in=scope.types).values_list("pk", "name"))

    def name_type(clip: Clip, box: Span, band: Band) -> str | None:
        ranking = site_references().rank(MATCHER.describe(clip, box, band), scope)
        return names[ranking.suggestions[0].type] if ranking.match else None

    return name_type
