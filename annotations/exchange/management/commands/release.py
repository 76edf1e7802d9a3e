import shutil
from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from annotations.core.commands import SiteCommand
from annotations.core.errors import Refused
from annotations.exchange.filter_options import add_filters, filters_in
from annotations.exchange.models import Release
from annotations.exchange.releasing.freeze import freeze, reserve, slug_of
from annotations.jobs.models import stand_in
from annotations.recordings.storage.fingerprints import hash_of


class Command(SiteCommand):
    help = "Write a release. If its name is new, the verified calls that the filters pick are frozen first."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", metavar="NAME")
        parser.add_argument("target", type=Path, metavar="OUT.zip")
        add_filters(parser)
        parser.add_argument("--status", choices=["verified"], help="the only one that a release holds")
        parser.add_argument("--licence", default="", metavar="TEXT", help="default: the one that its collections share")
        parser.add_argument("--authors", default="", metavar="TEXT", help="to cite; default: the collections' credit")
        parser.add_argument("--description", default="", metavar="TEXT")
        parser.add_argument("--private", action="store_true", help="include private collections, and keep it private")

    def run(self, **options: Any) -> dict[str, Any] | None:
        target = options["target"]
        release = Release.objects.filter(slug=slug_of(options["name"])).exclude(sha256="").first()
        if target.exists() and not (release and target.is_file() and hash_of(target) == release.sha256):
            raise Refused(f"{target}: it exists, and a release never replaces a file")
        if not target.parent.is_dir():
            raise Refused(f"{target}: there is no such folder")
        is_new = release is None
        release = release or self.freeze(options)
        draft = target.with_name(f"{target.name}.part")
        with self.refusing(target):
            try:
                shutil.copyfile(release.whole_file(), draft)
                if hash_of(draft) != release.sha256:
                    raise Refused(f"the site's copy of {release} is damaged; take {release.file} from a backup")
                draft.replace(target)
            finally:
                draft.unlink(missing_ok=True)
            counts = {name: release.summary[name] for name in ("calls", "negatives")}
            return {"name": release.name, **counts, "sha256": release.sha256, "file": str(target), "new": is_new}
        return None

    def freeze(self, options: dict[str, Any]) -> Release:
        given = {name: options[name].strip() for name in ("name", "licence", "authors", "description")}
        release = reserve(Release(**given, private=options["private"], filters=filters_in(options)))
        try:
            with self.progress("Freezing") as report:
                freeze(release, stand_in(lambda share: report(share, 1)))
        finally:
            Release.objects.filter(pk=release.pk, sha256="").delete()
        return release

    def show(self, result: dict[str, Any]) -> None:
        when = "is frozen" if result["new"] else "was frozen earlier, so no option has changed it"
        self.stdout.write(f"{result['name']} {when}: {result['calls']:,} calls and {result['negatives']:,} negatives.")
        self.stdout.write(f"{result['file']} has the SHA-256 {result['sha256']}")
