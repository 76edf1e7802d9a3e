"""How large a request may be, judged from its headers before any of it is stored."""

import shutil
import tempfile
from collections.abc import Mapping
from importlib import import_module

from django.conf import settings
from django.contrib.auth import get_user
from django.db import close_old_connections
from django.http import HttpRequest, parse_cookie
from django.template.defaultfilters import filesizeformat

from annotations.core.refusals import FULL_DISK
from annotations.core.tables import LARGEST_TABLE
from annotations.matching.web.search_api import LARGEST_CLIP
from annotations.people.models import Level, Token, level_of
from annotations.recordings.ingest.uploads import LARGEST_UPLOAD

SMALL_BODY = 2**22
"""The largest request that is left to its view. It is also the room that a form takes beside its files."""
LARGEST_FILES = {
    Level.ACCOUNT: LARGEST_CLIP,
    Level.ANNOTATOR: LARGEST_TABLE,
    Level.EXPERT: LARGEST_UPLOAD,
    Level.ADMIN: LARGEST_UPLOAD,
}


class TooLarge(Exception):
    """A request is over its limit. The arguments are an HTTP status, and words for the sender."""


def free_bytes() -> int:
    return shutil.disk_usage(tempfile.gettempdir()).free


def allowance(headers: Mapping[str, str], length: int) -> int:
    """How many bytes this request may have, provided that `length` is within that. Only files make a request large."""
    if not headers.get("CONTENT_TYPE", "").lower().startswith("multipart/form-data"):
        raise TooLarge(
            413, f"The request is too large: {filesizeformat(settings.DATA_UPLOAD_MAX_MEMORY_SIZE)} at most."
        )
    largest = LARGEST_FILES.get(_level(headers))
    if largest is None:
        raise TooLarge(401, "Sign in to send files.")
    if length > largest + SMALL_BODY:
        raise TooLarge(
            413, f"The request is too large. With your rights, files can be up to {filesizeformat(largest)}."
        )
    # A file is on the disk twice while it is taken in, and saves need room meanwhile.
    room = (free_bytes() - SMALL_BODY) // 2
    if length > room:
        raise TooLarge(503, FULL_DISK)
    return min(largest + SMALL_BODY, room)


def _level(headers: Mapping[str, str]) -> Level:
    close_old_connections()
    keyword, _, secret = headers.get("AUTHORIZATION", "").partition(" ")
    if keyword.lower() == "bearer":
        token = Token.with_secret(secret.strip())
        return token.person.level if token else Level.PUBLIC
    request, key = HttpRequest(), parse_cookie(headers.get("COOKIE", "")).get(settings.SESSION_COOKIE_NAME)
    request.session = import_module(settings.SESSION_ENGINE).SessionStore(key)
    return level_of(get_user(request))
