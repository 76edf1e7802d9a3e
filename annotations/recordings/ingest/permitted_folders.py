"""Which folders and prefixes a person may name for a deployment."""

import os
from pathlib import Path

from django.conf import settings
from django.db.models import Q

from analysis.audio.errors import UnreadableAudio
from annotations.core.errors import Refused
from annotations.people.models import Level, User
from annotations.recordings.models import Collection, Deployment, Recording, StorageFolder
from annotations.recordings.storage.buckets import SCHEME, AudioPath, BucketPath, StoreAway, audio_path


def permitted_folder(given: str, user: User) -> str:
    """The real path of a folder that this person may name for a deployment.

    Any other is refused. Whoever names a folder can hear what is in it, so an expert keeps to the folders of
    collections that they see.
    """
    if given.startswith(SCHEME):
        return permitted_prefix(given, user)
    if not Path(given).is_absolute():
        raise Refused("Give the folder's whole path on the server, such as /data/buoy.")
    folder = Path(os.path.realpath(given))
    if user.level < Level.ADMIN and not _is_visible_folder(folder, user):
        raise Refused("Only an admin can name that folder. Ask one, or name a folder that this site already uses.")
    if folder.is_relative_to(Path(settings.ORCHIVE_HOME).resolve()):
        raise Refused("That is the site's own folder. Claim uploaded files by a name pattern.")
    if not os.path.isdir(folder):  # noqa: PTH112
        raise Refused("The server has no such folder.")
    return str(folder)


def permitted_prefix(given: str, user: User) -> str:
    if user.level < Level.ADMIN:
        raise Refused("Only an admin can name a store.")
    prefix = BucketPath(audio_path(given))
    try:
        next(prefix.objects(), None)
    except (UnreadableAudio, StoreAway) as error:
        raise Refused(f"It cannot be listed: {error}.") from error
    return str(prefix)


def _is_visible_folder(folder: Path, user: User) -> bool:
    """Whether a folder lies in one that a visible collection uses, and overlaps none that a hidden one uses."""

    def folders(collections: Q) -> list[AudioPath]:
        stored = StorageFolder.objects.filter(pk__in=Recording.objects.filter(collections).values("storage"))
        named = Deployment.objects.filter(collections).exclude(folder="").values_list("folder", flat=True)
        return [*(each.path for each in stored), *map(audio_path, named)]

    seen = Q(collection__in=Collection.objects.visible_to(user))
    return any(map(folder.is_relative_to, folders(seen))) and not any(
        folder.is_relative_to(hidden) or hidden.is_relative_to(folder) for hidden in folders(~seen)
    )
