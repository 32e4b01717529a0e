"""About how small a gain a study could find, before it is run."""

import math

import scipy

from bitext import Dataset
from bitext.wording import counted
from lems_analysis.metrics import METRICS
from lems_analysis.scores import Scorer
from lems_analysis.statistics import POWER, sidak_level

# How much two models' scores differ on one sentence, in points. From studies of GeoQuery, g2p and Multi30k.
_SPREAD_OF_ACCURACY, _SPREAD_OF_OVERLAP = 25, 11


def minimum_detectable_effect(spread: float, sentences: int, seeds: int, counts: int) -> float:
    """Sentences and seeds are taken to add about as much variance as each other."""
    level = sidak_level(counts)
    by_sentences = -scipy.special.ndtri(level / 2)
    by_seeds = -scipy.special.stdtrit(seeds - 1, level / 2) if seeds > 1 else by_sentences
    errors = (by_sentences + by_seeds) / 2 + scipy.special.ndtri(POWER)
    return float(errors * spread / math.sqrt(sentences * seeds))


def power_note(dataset: Dataset, counts: tuple[int, ...], seeds: int) -> str | None:
    if not (tried := sum(count > 1 for count in counts)) or not dataset.held_out:
        return None
    *_, (split, pairs) = dataset.held_out.items()
    accuracy = dataset.facts or METRICS[Scorer.for_corpus(dataset.train).main].right_or_wrong
    spread, sentences = _SPREAD_OF_ACCURACY if accuracy else _SPREAD_OF_OVERLAP, len(set(pairs.sources))

    def points(sentences: int = sentences, seeds: int = seeds, tried: int = tried) -> str:
        return f"{minimum_detectable_effect(spread, sentences, seeds, tried):.1f}"

    if seeds == 1:
        return (
            f"With one seed, this study can find a gain of about {points()} points or more, but cannot tell "
            "it from the luck of training. Use 3 or more seeds."
        )
    changes = [
        f"{points(seeds=2 * seeds)} with {2 * seeds} seeds",
        f"{points(sentences=4 * sentences)} with {counted(4 * sentences, f'{split} sentence')}",
        *([f"{points(tried=1)} with only one count above 1"] if tried > 1 else []),
    ]
    found = f"This study can find a gain of about {points()} points or more."
    return f"{found} That would fall to {', or '.join(changes)}."
