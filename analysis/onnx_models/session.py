"""The process that holds a model. Nothing else imports onnxruntime, which is an optional extra."""

import multiprocessing
import os
import re
import signal
import threading
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

HOLDS = {
    "model": {7: "graph", 25: "function"},
    "function": {7: "node", 11: "attribute"},
    "graph": {1: "node", 5: "tensor", 15: "sparse tensor"},
    "node": {5: "attribute"},
    "attribute": {5: "tensor", 6: "graph", 10: "tensor", 11: "graph", 22: "sparse tensor", 23: "sparse tensor"},
    "sparse tensor": {1: "tensor", 2: "tensor"},
    "tensor": {},
}
"""The messages of onnx.proto that can lead to a tensor, with the numbers of the fields that do."""
EXTERNAL_DATA = 13
MOST_OTHER_LETTERS = 300


def serve(connection: Connection, path: Path, samples: int) -> None:
    """Load a model, and then answer each array of windows with its scores. Any failure is answered in words."""

    def die_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=die_with_parent, daemon=True).start()
    try:
        model = _Model(path.read_bytes(), samples)
        connection.send(None)
        while True:
            connection.send(model.scores(connection.recv()))
    except EOFError:
        return
    except Exception as error:
        connection.send(str(error) if isinstance(error, _Unfit) else f"it could not be run: {_gist(error)}")


class _Unfit(Exception):
    """The model is not what a detector must be. The message says why."""


def _gist(error: Exception) -> str:
    """A library's error, without its codes and the places in its own source."""
    text = re.sub(r"\[ONNXRuntimeError\] : \d+ : \w+ : |/\S+\.(cc|h):\d+ .*?\) ", "", str(error))
    return " ".join(text.split())[:MOST_OTHER_LETTERS] or type(error).__name__


def _names_a_file(message: bytes, kind: str) -> bool:
    """Whether any tensor in a part of a model keeps its data in another file."""
    from google.protobuf.empty_pb2 import Empty
    from google.protobuf.unknown_fields import UnknownFieldSet

    for field in UnknownFieldSet(Empty.FromString(message)):
        if kind == "tensor" and field.field_number == EXTERNAL_DATA:
            return True
        inner = HOLDS[kind].get(field.field_number)
        if inner and isinstance(field.data, bytes) and _names_a_file(field.data, inner):
            return True
    return False


class _Model:
    def __init__(self, content: bytes, samples: int) -> None:
        import onnxruntime
        from google.protobuf.message import DecodeError

        try:
            if _names_a_file(content, "model"):
                raise _Unfit("it points to external data in other files; save it as one file, with its weights inside")
        except (DecodeError, RecursionError) as error:
            raise _Unfit("it is no ONNX model, or it is damaged") from error
        options = onnxruntime.SessionOptions()
        # Each worker has a core of its own.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        options.add_session_config_entry("session.load_model_format", "ONNX")
        try:
            self._session = onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"], enable_fallback=0)
        except Exception as error:
            raise _Unfit(f"it is no valid ONNX model: {_gist(error)}") from error
        if len(inputs := self._session.get_inputs()) != 1:
            raise _Unfit(f"it takes {len(inputs)} inputs, and must take one: float32 [windows, samples]")
        self._input, shape = inputs[0].name, inputs[0].shape or [None, None]
        if inputs[0].type != "tensor(float)" or len(shape) != 2:
            raise _Unfit(f"its input is {inputs[0].type} of shape {shape}, and must be float32 [windows, samples]")
        if isinstance(shape[1], int) and shape[1] != samples:
            raise _Unfit(f"its input's shape has {shape[1]:,} samples, but this rate and window give {samples:,}")
        self._at_once = shape[0] if isinstance(shape[0], int) and shape[0] > 0 else None

    def scores(self, windows: NDArray[np.float32]) -> Any:
        """The first output. A model that takes a fixed number of windows gets the last ones repeated."""
        size, parts = self._at_once or len(windows), []
        for first in range(0, len(windows), size):
            some = windows[first : first + size]
            given = np.pad(some, ((0, size - len(some)), (0, 0)), "edge")
            found = self._session.run(None, {self._input: given})[0]
            if not isinstance(found, np.ndarray) or found.dtype.kind != "f":
                raise _Unfit("its first output is no array of floats, and must be scores as [windows, labels]")
            if found.ndim != 2 or len(found) != size or found.size > given.size + 10_000 * size:
                raise _Unfit(f"its output's shape is {list(found.shape)} for {size} windows, not [windows, labels]")
            parts.append(found[: len(some)])
        return np.concatenate(parts)
