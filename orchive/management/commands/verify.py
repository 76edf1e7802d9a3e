from typing import Any

from annotations.core.commands import SiteCommand
from annotations.exchange.models import Release
from annotations.recordings.models import Recording
from annotations.recordings.storage.fingerprints import hash_of
from orchive.storage import audio_fault


class Command(SiteCommand):
    help = "Read every recording's and release's file, and name those that are missing or have changed."

    def run(self, **options: Any) -> dict[str, Any]:
        recordings = list(Recording.objects.select_related("storage").order_by("storage", "path"))
        problems: list[dict[str, Any]] = []
        for recording in self.tracked(recordings, "Reading"):
            if fault := audio_fault(recording):
                problems.append({"id": recording.pk, "path": str(recording.file), "problem": fault})
                self.refuse(fault, recording.file)
        releases = list(Release.objects.exclude(sha256=""))
        for release in releases:
            if not release.file.is_file() or hash_of(release.file) != release.sha256:
                problems.append(
                    {"id": None, "path": str(release.file), "problem": f"the release {release} is missing or changed"}
                )
                self.refuse(problems[-1]["problem"], release.file)
        return {"checked": len(recordings) + len(releases), "problems": problems}

    def show(self, result: dict[str, Any]) -> None:
        self.stdout.write(f"{result['checked']:,} files checked, {len(result['problems']):,} missing or changed.")
