import hashlib
from typing import Any


def digest(*parts: Any) -> str:
    """24 characters that stand for some plain values."""
    return hashlib.blake2s(repr(parts).encode(), digest_size=12).hexdigest()
