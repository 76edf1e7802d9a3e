from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from analysis.audio.reading import read_clip, write_clip
from analysis.clip import Clip
from analysis.denoising.denoiser import denoise
from annotations.core.commands import SiteCommand, add_channel
from annotations.core.errors import Refused

LONGEST_S = 3600


class Command(SiteCommand):
    help = "Keep the tonal parts of a call and remove the noise."
    needs_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("source", type=Path, metavar="IN")
        parser.add_argument("target", type=Path, metavar="OUT", help="its extension gives the format")
        parser.add_argument("--trim", action="store_true", help="cut off the background before and after the call")
        parser.add_argument("--residual", type=Path, metavar="FILE", help="also write what was removed")
        add_channel(parser)

    def run(self, **options: Any) -> dict[str, Any] | None:
        source, target, residual = options["source"], options["target"], options["residual"]
        for path in filter(None, (target, residual)):
            if path.exists() and source.exists() and path.samefile(source):
                raise Refused(f"{path}: this is the original, which is never overwritten")
        if residual and residual.resolve() == target.resolve():
            raise Refused(f"{residual}: the cleaned and the removed sound need a file each")
        with self.refusing(source):
            clip = read_clip(source, options["channel"], longest_s=LONGEST_S)
            denoised = denoise(clip)
            start_s, end_s = denoised.span or (0.0, clip.duration_s)
            for path, sound in ((target, denoised.cleaned), (residual, denoised.residual)):
                if path:
                    self.write(path, sound.between(start_s, end_s) if options["trim"] else sound)
            return {"start_s": round(start_s, 4), "end_s": round(end_s, 4), "call": denoised.span is not None}
        return None

    def write(self, path: Path, clip: Clip) -> None:
        with self.refusing(path):
            try:
                write_clip(path, clip)
            except ValueError as error:
                raise Refused(str(error)) from error

    def show(self, result: dict[str, Any]) -> None:
        if result["call"]:
            self.stdout.write(f"The call runs from {result['start_s']:.3f} s to {result['end_s']:.3f} s.")
        else:
            self.stdout.write("No call was found, so nothing was trimmed.")
