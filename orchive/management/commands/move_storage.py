from typing import Any

from django.core.management import CommandParser

from annotations.core.commands import SiteCommand
from annotations.core.errors import Refused
from annotations.recordings.models import StorageFolder
from annotations.recordings.storage.buckets import audio_path
from orchive.storage import relocate


class Command(SiteCommand):
    help = "Tell the site where a storage folder now lies. It moves no file."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", metavar="NAME", help="as on the status page")
        parser.add_argument("location", metavar="DIR", help="a folder, or s3://bucket/prefix")

    def run(self, **options: Any) -> dict[str, str]:
        folders = {folder.name: folder for folder in StorageFolder.objects.all()}
        if options["name"] not in folders:
            raise Refused(f"{options['name']}: no storage folder has this name; there are: {', '.join(folders)}")
        folder = folders[options["name"]]
        relocate(folder, audio_path(options["location"]).resolve())
        return {"name": folder.name, "location": folder.location}

    def show(self, result: dict[str, str]) -> None:
        self.stdout.write(f"{result['name']} is now read from {result['location']}")
