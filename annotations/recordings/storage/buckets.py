"""Audio in an S3-compatible store, read by ranges.

The store's address and key come from boto3's own environment variables and files, so the database never holds them.
Messages give a plain cause, since the store's own replies can quote the key.
"""

import hashlib
import io
import os
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path, PurePosixPath
from typing import Any, Self, TypeAlias

from analysis.audio.errors import UnreadableAudio
from annotations.core.errors import Refused, Unavailable
from annotations.recordings.storage import tile_cache

SCHEME = "s3://"
BLOCK_SIZES = (2**20, 2**18, 2**16, 2**14)
"""The sizes in which an object is fetched and cached.

A reader's blocks grow to a quarter of what it has asked for: a short read wastes little, a long one asks seldom.
"""
LONGEST_FETCH = 2**24
"""The most bytes that one request fetches. A store takes about as long to answer as to send a few megabytes."""
_BUCKET_NAME = re.compile(r"[\w.-]{1,255}", re.ASCII)


class StoreAway(Unavailable):
    """No object can be read for now, which says nothing about any one of them."""


class NoSuchObject(UnreadableAudio):
    pass


_HOW_TO_PAY = "to pay for reading it, give the server a key and set AWS_REQUEST_PAYER=requester"
# By the code of the store's error.
_CAUSES: dict[str, tuple[type[Exception], str]] = {
    "InvalidObjectState": (UnreadableAudio, "it is archived in Glacier; restore it in the store, and try again"),
    "RequestTimeTooSkewed": (StoreAway, "the server's clock is too far from the store's; set it right"),
    **dict.fromkeys(
        ["ExpiredToken", "ExpiredTokenException", "TokenRefreshRequired"],
        (StoreAway, "the server's session token has expired; renew AWS_SESSION_TOKEN and its key, and restart"),
    ),
    **dict.fromkeys(
        ["InvalidAccessKeyId", "SignatureDoesNotMatch", "InvalidToken"],
        (UnreadableAudio, "the store refused access; the server's key or its AWS_SESSION_TOKEN is wrong"),
    ),
}


@cache
def client() -> Any:
    """The process's S3 client. With no key configured, its requests are anonymous."""
    import boto3
    import botocore.session
    from botocore.config import Config

    core = botocore.session.get_session()
    # Off Amazon's machines, looking for an instance's role costs seconds and asks an address that nobody named.
    if os.environ.get("AWS_EC2_METADATA_DISABLED", "").lower() != "false":
        core.get_component("credential_provider").remove("iam-role")
    config = Config(
        signature_version=None if core.get_credentials() else botocore.UNSIGNED,
        connect_timeout=5,
        read_timeout=15,
        retries={"mode": "standard", "total_max_attempts": core.get_config_variable("max_attempts") or 3},
        max_pool_connections=32,
        response_checksum_validation="when_required",
    )
    store = boto3.Session(botocore_session=core).client("s3", config=config)
    # GDAL's name for agreeing to pay, since boto3 has none.
    if os.environ.get("AWS_REQUEST_PAYER") == "requester":
        store.meta.events.register("before-parameter-build.s3", _offer_to_pay)
    return store


def _offer_to_pay(params: dict[str, Any], **event: Any) -> None:
    params["RequestPayer"] = "requester"


@contextmanager
def _client_with_plain_errors() -> Iterator[Any]:
    """Give the S3 client, and turn its errors into `StoreAway` or `UnreadableAudio` with a plain cause."""
    try:
        from botocore import exceptions
        from urllib3.exceptions import HTTPError
    except ImportError:
        raise StoreAway("reading a bucket needs boto3; install Orchive with its extra, s3") from None
    try:
        store = client()
    except (exceptions.BotoCoreError, exceptions.ClientError, ValueError) as error:
        raise StoreAway(f"the server's AWS settings cannot be used ({type(error).__name__})") from None
    try:
        yield store
    except exceptions.ClientError as error:
        raise _explained(error.response) from None
    except (exceptions.BotoCoreError, HTTPError) as error:
        raise StoreAway(f"the store does not answer ({type(error).__name__}); try again once it is back") from None


def _explained(response: dict[str, Any]) -> Exception:
    status, code = response["ResponseMetadata"]["HTTPStatusCode"], response["Error"].get("Code")
    if code in _CAUSES:
        kind, cause = _CAUSES[code]
        return kind(cause)
    if re.search("requester.?pays", response["Error"].get("Message") or "", re.IGNORECASE):
        return UnreadableAudio(f"the bucket is requester-pays; {_HOW_TO_PAY}")
    if status == 404:
        missing = "bucket" if code == "NoSuchBucket" else "object"
        return NoSuchObject(f"the store has no such {missing}")
    if status in (401, 403):
        # To a key that has not offered to pay, Amazon gives this very answer, and only a paid request would tell.
        return UnreadableAudio(
            "the store refused access; the server's key is missing or not allowed to read it, "
            f"or else the bucket is requester-pays: {_HOW_TO_PAY}"
        )
    if status in (412, 416):
        return UnreadableAudio("it changed in the store while it was being read")
    return StoreAway(f"the store answered with error {status}; try again later")


@dataclass(frozen=True)
class Version:
    """An object as it was at one moment."""

    size: int
    etag: str

    @property
    def stamp(self) -> str:
        bare = self.etag.strip('"')
        return hashlib.sha256(f"{self.size} {bare}".encode()).hexdigest()[:32]


class BucketPath(PurePosixPath):
    """An object, or a prefix that ends at a slash.

    >>> str(BucketPath("s3://tapes/2005/") / "449A.wav"), BucketPath("s3://tapes/2005/449A.wav").key
    ('s3://tapes/2005/449A.wav', '2005/449A.wav')
    """

    def __str__(self) -> str:
        return re.sub("^s3:/+", SCHEME, super().__str__())

    @property
    def bucket(self) -> str:
        return self.parts[1]

    @property
    def key(self) -> str:
        return "/".join(self.parts[2:])

    @property
    def cache_name(self) -> str:
        return hashlib.sha256(os.fsencode(self)).hexdigest()

    def resolve(self) -> Self:
        return self

    def version(self) -> Version:
        if not self.key:
            raise NoSuchObject("the bucket holds no audio files")
        with _client_with_plain_errors() as store:
            try:
                head = store.head_object(Bucket=self.bucket, Key=self.key)
            except store.exceptions.ClientError as error:
                # The answer to a HEAD has no body, and so no cause. That to a GET has one.
                if error.response["ResponseMetadata"]["HTTPStatusCode"] in (400, 403):
                    store.get_object(Bucket=self.bucket, Key=self.key, Range="bytes=0-0")["Body"].close()
                raise
        return Version(head["ContentLength"], head["ETag"])

    def exists(self) -> bool:
        """Whether it can be read now."""
        try:
            return bool(self.version())
        except (UnreadableAudio, StoreAway):
            return False

    def objects(self, after: str = "") -> Iterator[tuple[str, Version]]:
        """The addresses of all under this prefix, at any depth and in order of name, from the key `after` on."""
        with _client_with_plain_errors() as store:
            pages = store.get_paginator("list_objects_v2")
            for page in pages.paginate(Bucket=self.bucket, Prefix=self.key and f"{self.key}/", StartAfter=after):
                for each in page.get("Contents", ()):
                    yield f"{SCHEME}{self.bucket}/{each['Key']}", Version(each["Size"], each["ETag"])

    def hash_in_store(self) -> str:
        """The SHA-256 of the bytes that the store holds, read without the cache."""
        digest = hashlib.sha256()
        with (
            _client_with_plain_errors() as store,
            closing(store.get_object(Bucket=self.bucket, Key=self.key)["Body"]) as body,
        ):
            for chunk in body.iter_chunks(BLOCK_SIZES[0]):
                digest.update(chunk)
        return digest.hexdigest()

    def fetch(self, version: Version, start: int, end: int) -> bytes:
        wanted = {"Bucket": self.bucket, "Key": self.key, "Range": f"bytes={start}-{end - 1}", "IfMatch": version.etag}
        with _client_with_plain_errors() as store, closing(store.get_object(**wanted)["Body"]) as body:
            data: bytes = body.read()
        if len(data) != end - start:
            raise StoreAway("the store did not send the range of bytes that was asked for")
        return data

    def open_remote(self) -> io.RawIOBase:
        return _ObjectFile(self, self.version())


AudioPath: TypeAlias = Path | BucketPath


def audio_path(text: str) -> AudioPath:
    """A file or folder on the server, or in a bucket."""
    if not text.startswith(SCHEME):
        return Path(text)
    if not _BUCKET_NAME.fullmatch(bucket := text.removeprefix(SCHEME).partition("/")[0]) or not bucket.strip("."):
        raise Refused("A store is named as s3://bucket/prefix. Its key belongs in the server's environment.")
    return BucketPath(text)


class _ObjectFile(io.RawIOBase):
    """One version of an object, through the cache.

    libsndfile and FFmpeg would take an error in a read for damaged audio, and go on. So a failure ends the file, and
    is raised on closing it, in place of whatever they made of that.
    """

    def __init__(self, path: BucketPath, version: Version) -> None:
        self._path, self._version = path, version
        self._position = self._delivered = self._block_start = 0
        self._block = b""
        self._failure: BaseException | None = None

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max(offset + (0, self._position, self._version.size)[whence], 0)
        return self._position

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        if self._failure or self._position >= self._version.size:
            return 0
        if not 0 <= self._position - self._block_start < len(self._block):
            try:
                self._block_start, self._block = self._block_here(len(buffer))
            except BaseException as error:
                self._failure = error
                return 0
        data = memoryview(self._block)[self._position - self._block_start :][: len(buffer)]
        buffer[: len(data)] = data
        self._position += len(data)
        self._delivered += len(data)
        return len(data)

    def _block_here(self, wanted: int) -> tuple[int, bytes]:
        def place(size: int, position: int = self._position) -> tuple[int, int, Path]:
            start = position // size * size
            end = min(start + size, self._version.size)
            return start, end, tile_cache.block_path(self._path.cache_name, f"{self._version.stamp} {start} {end}")

        for start, end, file in map(place, BLOCK_SIZES):
            if block := tile_cache.cached_block(file, end - start):
                return start, block
        reach = min(max(wanted, (self._delivered + wanted) // 4), LONGEST_FETCH)
        size = next((size for size in BLOCK_SIZES if size <= reach), BLOCK_SIZES[-1])
        last = min(self._position + max(reach // size, 1) * size - size, self._version.size - 1)
        blocks = [place(size, position) for position in range(self._position // size * size, last + 1, size)]
        first = blocks[0][0]
        fetched = self._path.fetch(self._version, first, blocks[-1][1])
        for start, end, file in blocks:
            tile_cache.cache_block(file, fetched[start - first : end - first])
        return first, fetched

    def close(self) -> None:
        super().close()
        failure, self._failure = self._failure, None
        if failure:
            raise failure from None
