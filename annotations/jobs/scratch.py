"""The finished parts of long work, kept on disk while its job is paused. They are JSON and arrays, never pickles."""

import base64
import io
import json
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
from django.conf import settings

Part = TypeVar("Part")


def scratch_folder() -> Path:
    """The folder that holds a folder for each job that keeps parts. No backup includes it."""
    return Path(settings.ORCHIVE_HOME, "scratch")


def write_part(file: Path, part: object) -> None:
    """Write JSON that may hold numpy arrays, whole or not at all."""
    file.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", encoding="ascii", dir=file.parent, delete=False) as draft:
        draft.write(json.dumps(part, default=_encode_array))
    Path(draft.name).replace(file)


def read_part(file: Path) -> Any:
    """What `write_part` wrote, or None if the file is gone or a power cut has damaged it."""
    try:
        return json.loads(file.read_bytes(), object_hook=_decode_array)
    except (FileNotFoundError, ValueError):
        return None


def kept_in(file: Path, work: Callable[[], Part]) -> tuple[Part, bool]:
    """The result of `work`, and whether it had to be worked out now. It is the same when read from the file."""
    if is_new := (kept := read_part(file)) is None:
        write_part(file, [work()])
        kept = read_part(file)
    return cast(Part, kept[0]), is_new


def _encode_array(array: Any) -> Any:
    if isinstance(array, np.generic):
        return array.item()
    np.save(written := io.BytesIO(), array, allow_pickle=False)
    return {"__array__": base64.b64encode(written.getvalue()).decode()}


def _decode_array(value: dict[str, Any]) -> Any:
    if isinstance(value.get("__array__"), str) and len(value) == 1:
        return np.load(io.BytesIO(base64.b64decode(value["__array__"])), allow_pickle=False)
    return value
