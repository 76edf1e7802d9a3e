from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from annotations.core.commands import SiteCommand
from annotations.core.errors import Refused
from annotations.detection.lab_models.adding import DescriptionForm, add_model

LABELS_SHOWN = 30


class Command(SiteCommand):
    help = "Add an ONNX detector. It takes float32 [windows, samples] in ±1, and gives [windows, labels] from 0 to 1."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE.onnx")
        parser.add_argument("--name", required=True, help="of its run")
        parser.add_argument("--rate", required=True, metavar="HZ", help="to which sound is resampled for it")
        parser.add_argument("--window", required=True, metavar="SECONDS", help="the sound that it scores at once")
        parser.add_argument("--labels", required=True, metavar="A,B,…", help="its outputs, in order")

    def run(self, **options: Any) -> dict[str, Any] | None:
        form = DescriptionForm(options)
        with self.refusing(options["file"]):
            if not form.is_valid():
                raise Refused(" ".join(f"--{name}: {errors[0]}" for name, errors in form.errors.items()))
            return add_model(options["file"], None, **form.cleaned_data)
        return None

    def show(self, result: dict[str, Any]) -> None:
        self.table(["output", "becomes"], list(result["labels"].items())[:LABELS_SHOWN])
        if "unknown" in result["labels"].values():
            self.stdout.write("An unknown sound counts as no orca. Name an orca's output orca, or by its type.")
        self.stdout.write(
            f"{result['waiting']:,} recording(s) wait for {result['name']}. Workers run it, and so does scan."
        )
