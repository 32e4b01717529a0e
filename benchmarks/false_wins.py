"""How often a study's statistics find a difference, on simulated models whose true difference is known.

python benchmarks/false_wins.py [--trials 2000] [--json]
"""

import argparse
import json
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from lems_analysis.statistics import difference

SENTENCES = 280  # as in GeoQuery's test set
COUNTS = 5  # 2 to 6 filters
ACCURACY = 0.75
_DIFFICULTY, _BACKBONE, _CHANCE = 2.0, 0.1, 0.4  # spreads on the probit scale


@dataclass(frozen=True)
class Noise:
    """What separates two models of equal merit, besides chance on each sentence."""

    seed: float = 0.0  # one training goes better than another
    taste: float = 0.0  # a model suits some sentences, whatever the seed


NOISES = {
    "chance alone": Noise(),
    "sentences": Noise(taste=0.4),
    "seeds": Noise(seed=0.2),
    "both": Noise(seed=0.2, taste=0.4),
}


def simulate(rng: np.random.Generator, noise: Noise, seeds: int, gains: list[float]) -> np.ndarray:
    """100 where a model is right and 0 where wrong, (models, seeds, sentences). Gains are in points."""
    models = len(gains)
    skill = (
        rng.normal(0, _DIFFICULTY, SENTENCES)
        + rng.normal(0, _BACKBONE, (seeds, 1))
        + rng.normal(0, noise.seed, (models, seeds, 1))
        + rng.normal(0, noise.taste, (models, 1, SENTENCES))
    )
    spread = np.linalg.norm([_DIFFICULTY, _BACKBONE, _CHANCE, noise.seed, noise.taste])
    centres = spread * ndtri(ACCURACY + np.array(gains) / 100)
    return 100.0 * (rng.random(skill.shape) < ndtr((skill + centres[:, None, None]) / _CHANCE))


def rates(noise: Noise, seeds: int, counts: int, gain: float, trials: int) -> dict[str, float]:
    """Percentages of studies with any win, with any difference, and with every interval around the truth.

    Each study sets `counts` models against one control. The first is truly `gain` points better.
    """
    rng = np.random.default_rng([seeds, counts])
    truths = [gain] + [0.0] * (counts - 1)
    tally = np.zeros(3)
    for _ in range(trials):
        control, *models = simulate(rng, noise, seeds, [0.0, *truths])
        found = [difference(model, control, counts) for model in models]
        tally += [
            any(estimate.sign > 0 for estimate in found),
            any(estimate.sign for estimate in found),
            all(e.interval[0] <= truth <= e.interval[1] for e, truth in zip(found, truths, strict=True)),
        ]
    return dict(
        zip(("wins", "differences", "coverage"), (100 * tally / trials).round(1).tolist(), strict=True)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=2000)
    parser.add_argument("--json", action="store_true")
    arguments = parser.parse_args()
    rows = [
        {"noise": name, "seeds": seeds, "gain": gain} | rates(noise, seeds, COUNTS, gain, arguments.trials)
        for name, noise in NOISES.items()
        for seeds in (1, 2, 3, 5)
        for gain in (0.0, 5.0)
    ]
    print(json.dumps(rows) if arguments.json else "\n".join(map(str, rows)))


if __name__ == "__main__":
    main()
