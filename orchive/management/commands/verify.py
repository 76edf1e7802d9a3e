from typing import Any

from annotations.core.commands import SiteCommand
from annotations.recordings.models import Recording
from orchive.storage import fault_in


class Command(SiteCommand):
    help = "Read every recording's file, and name those that are missing or have changed."

    def run(self, **options: Any) -> dict[str, Any]:
        recordings = list(Recording.objects.select_related("storage").order_by("storage", "path"))
        problems = []
        for recording in self.tracked(recordings, "Reading"):
            if fault := fault_in(recording):
                problems.append({"id": recording.pk, "path": str(recording.file), "problem": fault})
                self.refuse(fault, recording.file)
        return {"checked": len(recordings), "problems": problems}

    def show(self, result: dict[str, Any]) -> None:
        self.stdout.write(f"{result['checked']:,} files checked, {len(result['problems']):,} missing or changed.")
