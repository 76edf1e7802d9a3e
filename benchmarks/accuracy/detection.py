"""What the detector finds with its default settings, in real and simulated sound.

Real sound comes from the folder in ORCHIVE_TEST_DATA. Speech is synthesised by espeak-ng, where that is installed.
For the sets that the network learned from, `benchmarks.fitting.detector` holds out whole sites.
"""

import argparse
import shutil
import subprocess
import tempfile
from collections.abc import Iterator

import numpy as np

from analysis.audio.reading import read_clip
from analysis.clip import Clip
from analysis.detection.network import BUILT_IN
from analysis.simulation.noise import mix, simulate_noise
from tests.real_data import REAL_DATA
from tests.scoring.detection import (
    CALL_AT_S,
    MIXED_S,
    calls_in,
    clips_in,
    labelled_recording,
    share_found_in_noise,
    watkins_clips,
)
from tests.scoring.nuisances import NUISANCES, noise_with

NOISE_RATES = (44_100, 48_000, 22_050, 16_000, 96_000, 44_100, 8_000, 32_000)
SENTENCES = (
    "This is tape four hundred and twelve, side B.",
    "It is the ninth of August, at ten past six in the morning.",
    "The whales are heading east past the rubbing beach.",
    "We are switching to the other hydrophone now.",
)
NEVER_FITTED = (
    *("tape-queries/*.flac", "field-queries/*.flac", "other-orcas/t07*", "recordings/*.flac"),
    *("no-orca/humpback-*", "made-files/squeak.flac"),
)
VOICES = ("en", "en-us", "en+f3", "en+m3", "en+f5")


def speech() -> Iterator[Clip]:
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        for voice in VOICES:
            for sentence in SENTENCES:
                subprocess.run(["espeak-ng", "-v", voice, "-w", f"{folder}/said.wav", sentence], check=True)
                yield mix(read_clip(f"{folder}/said.wav"), simulate_noise(MIXED_S, rng), 15, CALL_AT_S)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    seed = parser.parse_args().seed
    data = REAL_DATA
    print("labelled recording: {} of {} calls found; other boxes: {}".format(*labelled_recording(data)))
    background, catalog = clips_in(data / "background"), clips_in(data / "catalog")
    print("false boxes in the real background:", sum(len(calls_in(clip)) for clip in background))
    for snr_db in (6, 0, -6):
        share = np.mean([share_found_in_noise(catalog, background, snr_db, seed + turn) for turn in range(3)])
        print(f"catalog calls found in that background at {snr_db:+} dB: {share:.1%}")
    for company, pattern in (("humpback song", "*SB03_05_humpback*"), ("dolphins", "*CI04_04_highambient*")):
        found = share_found_in_noise(catalog, [read_clip(path) for path in (data / "no-orca").glob(pattern)], 6, seed)
        print(f"catalog calls found among {company} at +6 dB: {found:.1%}")

    rng = np.random.default_rng(seed)
    print(f"false boxes in {len(NUISANCES) * len(NOISE_RATES) / 2:.0f} minutes of simulated noise:")
    for nuisance in NUISANCES:
        count = sum(len(calls_in(noise_with(nuisance, 30, rate, rng))) for rate in NOISE_RATES)
        print(f"  {nuisance.__name__.replace('_', ' ')}: {count}")

    print("never fitted to: clips with a box, and boxes, by salience alone and then with the network")
    sets = {pattern: [read_clip(path) for path in sorted(data.glob(pattern))] for pattern in NEVER_FITTED}
    sets |= {f"Watkins {species}": clips for species, clips in watkins_clips(data).items()}
    for name, clips in (sets | ({"speech": list(speech())} if shutil.which("espeak-ng") else {})).items():
        boxes = np.array([[len(calls_in(clip, network)) for network in (None, BUILT_IN)] for clip in clips])
        print(f"  {name}: of {len(clips)} clips, {(boxes > 0).sum(axis=0)} with {boxes.sum(axis=0)} boxes")


if __name__ == "__main__":
    main()
