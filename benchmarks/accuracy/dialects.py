"""How often a comparison of simulated calls finds a difference, with none and with a planted one."""

from collections.abc import Callable

import numpy as np

from analysis.dialects.differences import Sample, group_p_values
from tests.scoring.dialects import any_found, simulated

TRIALS, SHUFFLES = 2000, 199


def main() -> None:
    rng = np.random.default_rng(0)
    designs: dict[str, Callable[[], Sample]] = {
        "6 and 6 encounters": lambda: simulated(rng),
        "3, 9 and 4 encounters": lambda: simulated(rng, (3, 9, 4)),
        "2 and 3, with 6 that hold both": lambda: simulated(rng, (2, 3), mixed=6),
        "6 and 18, the first twice as varied": lambda: simulated(rng, (6, 18), spreads=(2, 1)),
    }
    for name, sample in designs.items():
        found = np.mean([any_found(group_p_values(sample(), SHUFFLES)) for _ in range(TRIALS)])
        print(f"No difference, {name}: {found:.1%}")
    planted = (group_p_values(simulated(rng, (8, 8), shift=2 * 2**0.5), SHUFFLES)[:1] for _ in range(TRIALS))
    print(f"Two standard deviations, 8 and 8 encounters: {np.mean(list(map(any_found, planted))):.1%}")


if __name__ == "__main__":
    main()
