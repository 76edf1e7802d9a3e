"""Simulated calls with known truth, as files."""

import numpy as np

from analysis.audio.reading import write_clip
from analysis.simulation.repertoire import REPERTOIRE
from analysis.simulation.scene import simulate_scene

RATE = 22_050
TYPES = REPERTOIRE[:4]


def scene(seed, repertoire=TYPES, duration_s=14):
    rng = np.random.default_rng(seed)
    return simulate_scene(duration_s, rng, RATE, repertoire=repertoire, snr_db=(18, 22), pause_s=(1, 1.2))


def write_call(path, call_type, seed):
    heard = scene(seed, [call_type], 5)
    call = heard.calls[0]
    path.parent.mkdir(parents=True, exist_ok=True)
    write_clip(path, heard.clip.between(call.start_s - 0.1, call.end_s + 0.1))
    return path


def write_catalog(folder, repertoire=TYPES, each=2):
    for kind, call_type in enumerate(repertoire):
        for number in range(each):
            name = f"{call_type.name}-{','.join(call_type.pods)}-{number + 1}.wav"
            write_call(folder / name, call_type, [kind, number])
    return folder


def box_round(call):
    return {"start_s": round(call.start_s - 0.2, 3), "end_s": round(call.end_s + 0.2, 3)}


def cut_through_a_call():
    """A scene's third call, and the names and sound of two files that meet in the middle of it."""
    heard = scene(1)
    call = heard.calls[2]
    seam_s = round((call.start_s + call.end_s) / 2, 1)
    halves = {0: heard.clip.between(0, seam_s), round(seam_s): heard.clip.between(seam_s, heard.clip.duration_s)}
    return call, [(f"cut_20250618T2300{second:02}Z.wav", clip) for second, clip in halves.items()]
