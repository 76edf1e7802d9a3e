from dataclasses import asdict
from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from analysis.audio.reading import read_clip
from analysis.pitch.extractors import METHODS, trace_contour
from analysis.subunits.segmentation import segment
from analysis.voices.tracker import trace_voices
from analysis.voices.voices import Voices
from annotations.core.commands import SiteCommand, add_channel

LONGEST_S = 600
LONGEST_FOR_ONE_VOICE_S = 120
"""The longest sound for the single-voice extractors, which hold every frame's periodicity at once."""


class Command(SiteCommand):
    help = "Trace the low and the high voice of a call, and cut them into subunits."
    needs_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")
        parser.add_argument(
            "--method",
            default="default",
            choices=["default", *METHODS],
            metavar="M",
            help=f"default follows both voices; {', '.join(METHODS)} follow the low one only",
        )
        add_channel(parser)

    def run(self, **options: Any) -> dict[str, Any] | None:
        path, channel, method = options["file"], options["channel"], options["method"]
        with self.refusing(path):
            if method == "default":
                traced = trace_voices(read_clip(path, channel, longest_s=LONGEST_S))
                points = {"low": traced.low.points(), "high": traced.high.points()}
            else:
                clip = read_clip(path, channel, longest_s=LONGEST_FOR_ONE_VOICE_S)
                points = {"low": trace_contour(clip, method).points(), "high": []}
            return {**points, "subunits": [asdict(part) for part in segment(Voices.from_points(**points))]}
        return None

    def show(self, result: dict[str, Any]) -> None:
        if not result["subunits"]:
            self.stdout.write("No voice was found.")
            return
        rows = []
        for part in result["subunits"]:
            hz = [hz for time_s, hz in result[part["voice"]] if part["start_s"] <= time_s <= part["end_s"]]
            times = (f"{part[name]:.3f}" for name in ("start_s", "end_s"))
            rows.append((part["voice"], *times, *map(round, (hz[0], hz[-1], min(hz), max(hz)))))
        self.table(["voice", "start s", "end s", "start Hz", "end Hz", "lowest Hz", "highest Hz"], rows, "Subunits")
        self.stdout.write("\n--json gives every frame.")
