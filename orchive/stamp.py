import hashlib
from pathlib import Path


def folder_stamp(folder: Path) -> str:
    """A few characters that change whenever a file in the folder does."""
    digest = hashlib.blake2s(digest_size=5)
    for path in sorted(folder.rglob("*.*")):
        digest.update(path.name.encode() + path.read_bytes())
    return digest.hexdigest()
