"""Scoring windows of sound with a model that nobody has vouched for."""

import multiprocessing
import time
from contextlib import suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Self

import numpy as np
import psutil
from numpy.typing import NDArray

from analysis.onnx_models.session import serve

MOST_MEMORY = 2 * 2**30
LONGEST_LOAD_S = 20.0
SPARE_S, LONGEST_STEP_S = 5.0, 30.0
"""A step may take this much more processor time than its sound lasts, up to the second."""
PATIENCE = 20
"""How many times as long it may take by the clock, since a busy machine is no fault of the model's."""
LOOK_EVERY_S = 0.01
ROUNDING = 1e-4
NEEDS_EXTRA = "running a model needs onnxruntime; install Orchive with its extra, onnx"


class ModelFault(Exception):
    """A model cannot be used. The message says why."""


@dataclass(frozen=True)
class Signature:
    """What a model is said to take and give."""

    rate: int
    window_s: float
    labels: int

    @property
    def samples(self) -> int:
        return round(self.rate * self.window_s)


def is_runtime_installed() -> bool:
    return find_spec("onnxruntime") is not None


class ModelRunner:
    """A model in a process that starts when it is needed, and is killed at any fault or the end of the `with` block."""

    def __init__(self, path: Path, signature: Signature) -> None:
        self._path, self._signature = path, signature
        self._process: Any = None
        self._spent_s = 0.0
        """The processor time of the last step."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._stop()

    def scores(self, windows: NDArray[np.float32]) -> NDArray[np.float64]:
        """Each label's score for each window, from 0 to 1. Digital silence scores 0, and is not shown to the model."""
        scores, sounding = np.zeros((len(windows), self._signature.labels)), windows.any(axis=1)
        try:
            if sounding.any():
                scores[sounding] = self._checked(self._ask(windows[sounding]))
        except BaseException:
            self._stop()
            raise
        return scores

    def try_out(self) -> None:
        """Raise `ModelFault` unless the model scores simulated noise and tones, and faster than they would play."""
        signature, rng = self._signature, np.random.default_rng(0)
        windows = rng.uniform(-1, 1, (5, signature.samples)) * [[0.05], [1], [1e-4], [0.01], [0.05]]
        windows[3] += 0.5 * np.sin(np.arange(signature.samples) * 2 * np.pi * min(1000 / signature.rate, 0.2))
        windows[4, signature.samples // 2 :] = 0
        self.scores(windows[:1].astype(np.float32))
        self.scores(windows[1:].astype(np.float32))
        if self._spent_s > (sound_s := 4 * signature.window_s):
            raise ModelFault(f"it is too slow: it took {self._spent_s:.1f} s for {sound_s:g} s of sound")

    def _ask(self, windows: NDArray[np.float32]) -> Any:
        if self._process is None:
            context = multiprocessing.get_context("spawn")
            self._connection, theirs = context.Pipe()
            process = context.Process(target=serve, args=(theirs, self._path, self._signature.samples), daemon=True)
            process.start()
            self._process = process
            theirs.close()
            self._reply(LONGEST_LOAD_S)
        return self._reply(min(SPARE_S + len(windows) * self._signature.window_s, LONGEST_STEP_S), windows)

    def _reply(self, limit_s: float, windows: NDArray[np.float32] | None = None) -> Any:
        """Send any windows and wait for the process's next message, while watching its time and its memory."""
        try:
            watched, deadline = psutil.Process(self._process.pid), time.monotonic() + PATIENCE * limit_s
            before_s = sum(watched.cpu_times()[:2])
            if windows is not None:
                self._connection.send(windows)
            while not self._connection.poll(LOOK_EVERY_S):
                if watched.memory_info().rss > MOST_MEMORY:
                    raise ModelFault(f"it takes too much memory: over {MOST_MEMORY / 2**30:g} GB")
                if sum(watched.cpu_times()[:2]) - before_s > limit_s or time.monotonic() > deadline:
                    raise ModelFault(f"it is too slow: it gave no answer in {limit_s:g} s")
            reply = self._connection.recv()
        except (EOFError, OSError, psutil.Error) as error:
            raise ModelFault("its process crashed, or the system ended it for want of memory") from error
        if isinstance(reply, str):
            raise ModelFault("it takes too much memory" if "alloc" in reply else reply)
        with suppress(psutil.Error):
            self._spent_s = sum(watched.cpu_times()[:2]) - before_s
        return reply

    def _checked(self, scores: NDArray[np.float64]) -> NDArray[np.float64]:
        if scores.shape[1] != (labels := self._signature.labels):
            raise ModelFault(
                f"it gives {scores.shape[1]:,} score(s) for each window, but {labels:,} label(s) are named"
            )
        if not np.isfinite(scores).all():
            raise ModelFault("some of its scores are NaN or infinite")
        if scores.min() < -ROUNDING or scores.max() > 1 + ROUNDING:
            span = f"{scores.min():.3g} to {scores.max():.3g}"
            raise ModelFault(f"its scores run from {span}, and must lie from 0 to 1; end it with a sigmoid or softmax")
        return np.clip(scores, 0, 1)

    def _stop(self) -> None:
        if self._process is not None:
            self._process.kill()
            self._process.join()
            self._connection.close()
            self._process = None
