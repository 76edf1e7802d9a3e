"""Go on fitting the encoder from its present weights, and write a blend of those and the new ones.

    python -m benchmarks.fitting.encoder FOLDER

Each step's scenes are seeded by its number, and FOLDER keeps a checkpoint, so the same command carries on after a stop.
FOLDER/weights.npz is the result, to copy over `analysis/encoder/weights.npz`. It uses a GPU where there is one.
"""

import argparse
import time
from collections import Counter
from pathlib import Path

import numpy as np
import torch

from analysis.encoder.network import WEIGHTS_FILE, read_weights
from benchmarks.fitting.encoder import sources
from benchmarks.fitting.encoder.losses import losses_of
from benchmarks.fitting.encoder.scenes import Scene, scene_pairs
from tests.real_data import REAL_DATA

WARM_UP_STEPS, CHECKPOINT_STEPS = 50, 100
MEAN_STEPS = 400
"""About how many of the last steps the running mean of the weights covers."""


class Batches:
    """The scenes of each step, which other processes can make."""

    def __init__(self, pairs: int, seed: int) -> None:
        self.pairs, self.seed = pairs, seed
        self.calls = sources.real_calls(REAL_DATA)
        self.seas = sources.seas(REAL_DATA, np.random.default_rng(seed))

    def __getitem__(self, step: int) -> tuple[list[Scene], list[Scene]]:
        return scene_pairs(self.pairs, self.calls, self.seas, np.random.default_rng([self.seed, step]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--start", type=Path, default=WEIGHTS_FILE, help="the weights to go on from")
    parser.add_argument("--steps", type=int, default=900)
    parser.add_argument("--pairs", type=int, default=32, help="of scenes in each step")
    parser.add_argument("--rate", type=float, default=0.002, help="the greatest step, as a share of a layer's weights")
    parser.add_argument("--kept", type=float, default=0.6, help="the share of the starting weights in the result")
    parser.add_argument("--frozen", nargs="*", default=["lines.0"], help="layers to leave alone, which saves time")
    parser.add_argument("--workers", type=int, default=0, help="processes that make scenes")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    device = "cuda" if torch.cuda.is_available() else "cpu"
    start = read_weights(options.start)
    weights = {
        name: torch.tensor(array, device=device, requires_grad=name.rpartition(".")[0] not in options.frozen)
        for name, array in start.items()
    }
    mean = {name: weight.detach().clone() for name, weight in weights.items()}
    optimiser = torch.optim.Adam(
        [{"params": [each], "size": float(each.detach().std())} for each in weights.values()], betas=(0.9, 0.99)
    )
    options.folder.mkdir(exist_ok=True)
    checkpoint, done = options.folder / "checkpoint.pt", 0
    if checkpoint.exists():
        saved = torch.load(checkpoint, device)
        done, mean = saved["done"], saved["mean"]
        optimiser.load_state_dict(saved["optimiser"])
        for name, weight in weights.items():
            weight.data.copy_(saved["weights"][name])

    steps, totals = range(done + 1, options.steps + 1), Counter[str]()
    batches = torch.utils.data.DataLoader(
        Batches(options.pairs, options.seed), None, sampler=steps, num_workers=options.workers, collate_fn=tuple
    )
    for step, (queries, references) in zip(steps, batches, strict=True):
        for group in optimiser.param_groups:
            group["lr"] = options.rate * group["size"] * min(step / WARM_UP_STEPS, 1, 2.1 - 2 * step / options.steps)
        losses = losses_of(queries, references, weights)
        optimiser.zero_grad()
        torch.stack(list(losses.values())).sum().backward()
        torch.nn.utils.clip_grad_norm_(weights.values(), 2, error_if_nonfinite=True)
        optimiser.step()
        for name, weight in weights.items():
            mean[name].lerp_(weight.detach(), max(1 / MEAN_STEPS, 2 / (step + 1)))
        totals.update({name: loss.item() for name, loss in losses.items()})
        if step % CHECKPOINT_STEPS == 0 or step == options.steps:
            count, done = step - done, step
            print(
                step,
                f"{time.process_time():.0f} s",
                *(f"{name} {total / count:.3f}" for name, total in totals.items()),
                flush=True,
            )
            totals.clear()
            state = {"done": step, "weights": weights, "mean": mean, "optimiser": optimiser.state_dict()}
            torch.save(state, checkpoint.with_suffix(".new"))
            checkpoint.with_suffix(".new").replace(checkpoint)
            blend = {name: options.kept * start[name] + (1 - options.kept) * mean[name].cpu().numpy() for name in mean}
            np.savez_compressed(options.folder / "weights.npz", **{name: blend[name].astype("f2") for name in blend})


if __name__ == "__main__":
    main()
