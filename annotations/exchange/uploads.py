"""Holding an uploaded catalog until a worker imports it."""

import shutil
import uuid
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath
from typing import IO

from django.conf import settings
from django.core.files.uploadedfile import UploadedFile

from annotations.core.errors import Refused
from annotations.vocabulary.folders import MOST_CLIPS

LARGEST_CATALOG = 4 * 2**30
TOO_LARGE = f"A catalog holds up to {LARGEST_CATALOG // 2**30} GB in up to {MOST_CLIPS:,} files, once unpacked."


def holding_folder(name: str) -> Path:
    return Path(settings.ORCHIVE_HOME, "incoming", f"catalog-{name}")


def hold(files: Sequence[UploadedFile], paths: Sequence[str]) -> str:
    """Write the files, each under its path within the sender's folder, unpack any zip, and return the holding name."""
    name = uuid.uuid4().hex
    folder = holding_folder(name)
    folder.mkdir(parents=True)
    try:
        room = LARGEST_CATALOG
        for file, path in zip(files, paths or [file.name or "" for file in files], strict=True):
            room -= _unpack(file, folder, room) if path.lower().endswith(".zip") else _copy(file, _inside(folder, path))
            if room < 0:
                raise Refused(TOO_LARGE)
    except BaseException:
        shutil.rmtree(folder)
        raise
    return name


def _inside(folder: Path, path: str) -> Path:
    sent = PureWindowsPath(path)
    if sent.anchor or ".." in sent.parts or not sent.parts or len(path.encode()) > 250 or "\0" in path:
        raise Refused(f"{path[:100]}: this is not a name that a file in a catalog can have.")
    target = folder.joinpath(*sent.parts)
    if target.exists() or any(parent.is_file() for parent in target.parents):
        raise Refused(f"{path}: two of the files have this name.")
    target.parent.mkdir(parents=True, exist_ok=True)
    return target


def _copy(source: IO[bytes] | UploadedFile, target: Path) -> int:
    with target.open("wb") as written:
        shutil.copyfileobj(source, written)
        return written.tell()


def _unpack(file: UploadedFile, folder: Path, room: int) -> int:
    try:
        with zipfile.ZipFile(file) as archive:
            members = [member for member in archive.infolist() if not member.is_dir()]
            if len(members) > MOST_CLIPS or sum(member.file_size for member in members) > room:
                raise Refused(TOO_LARGE)
            return sum(_copy(archive.open(member), _inside(folder, member.filename)) for member in members)
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError) as error:
        raise Refused(f"{file.name}: it cannot be unpacked; it is damaged, or needs a password.") from error
