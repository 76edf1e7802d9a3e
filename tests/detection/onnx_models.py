"""Small ONNX models, and sound for them."""

import numpy as np
import onnx
from onnx import parser

from analysis.clip import Clip
from analysis.onnx_models.runner import is_runtime_installed
from tests.running import unavailable

LOUDNESS = """
    gain = Constant <value = float {5.0}> ()
    size = Abs(sound)
    mean = ReduceMean <axes = [1]> (size)
    scaled = Mul(mean, gain)
    loud = Tanh(scaled)
"""


def model_file(folder, body, name="model", takes="float[N, 8000]", gives="float[N, L]"):
    """A model in ONNX's own text, from `sound` to `scores`."""
    if not is_runtime_installed():
        unavailable("onnxruntime is not installed")
    text = f'<ir_version: 8, opset_import: ["" : 17]> model ({takes} sound) => ({gives} scores) {{ {body} }}'
    onnx.save(parser.parse_model(text), path := folder / f"{name}.onnx")
    return path


def loudness_model(folder, last="scores = Identity(loud)", **more):
    """It scores a window of `tones` about 0.91, and their noise 0.004."""
    return model_file(folder, LOUDNESS + last, **more)


def tones(duration_s, *starts_s, rate=16_000, hz=1000):
    """Faint simulated noise, with a tone of one second at each start."""
    samples = np.random.default_rng(0).normal(0, 0.0014, round(duration_s * rate))
    for start_s in starts_s:
        part = samples[round(start_s * rate) :][:rate]
        part += 0.5 * np.sin(2 * np.pi * hz * np.arange(len(part)) / rate)
    return Clip(samples.astype(np.float32), rate)
