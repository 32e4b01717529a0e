"""How often weak slices are reported by chance, and how well planted ones are found, on WMT22's systems.

python -m benchmarks.weak_slices [--trials 200] [--data wmt22-en-zh]
"""

import argparse
import re
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from bitext.outputs import SystemOutputs, read_outputs
from lems_analysis.analysis import Analysis
from lems_analysis.evaluation import Evaluation
from lems_analysis.metrics import METRICS, Texts
from lems_analysis.outputs import evaluation_of
from lems_analysis.regressions import verdicts
from lems_analysis.scores import Outputs
from lems_analysis.weak_slices import find_slices


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=200)
    parser.add_argument("--data", default="wmt22-en-de")
    arguments = parser.parse_args()
    data = read_outputs(arguments.data)
    data = replace(data, systems=dict(zip(["first", "second"], data.systems.values(), strict=False)))
    evaluation = evaluation_of(data)

    def knowing(*columns: str, regions: bool = True) -> Analysis:
        hidden = [name for name in data.columns if name not in columns]
        return Analysis(replace(evaluation, table=evaluation.table.drop(columns=hidden)), regions=regions)

    _planted(data, knowing(), knowing("document"))
    _by_chance(knowing, arguments.trials)


def _by_chance(knowing: Callable[..., Analysis], trials: int) -> None:
    """A slice counts here whether it would be called a weakness or put down to the test set."""
    random, domains, both = np.random.default_rng(0), knowing("domain"), knowing("document", "domain")
    evaluation, checked = both.evaluation, knowing("domain", regions=False)
    scores, others = (evaluation.values(system, METRICS["chrf"]) for system in ("first", "second"))
    document, names = pd.factorize(evaluation.table["document"])

    def shown(analysis: Analysis, values: np.ndarray, paired: bool = False) -> bool:
        return bool(find_slices(analysis.candidates, values, paired=paired).slices)

    def shuffled() -> np.ndarray:
        return random.permutation(scores)

    def check_fails() -> bool:
        swapped = random.random(len(scores)) < 0.5
        first, second = evaluation.systems.values()
        systems = {"old": _mixed(first, second, swapped), "new": _mixed(second, first, swapped)}
        return verdicts(_with_systems(checked, systems), "old")["new"].regressed

    nulls: dict[str, Callable[[], bool]] = {
        "Scores shuffled": lambda: shown(domains, shuffled()),
        "Right or wrong, shuffled": lambda: shown(domains, 100.0 * (shuffled() > 45)),
        "Documents differ by chance": lambda: shown(
            both, shuffled() + random.normal(0, 0.4 * scores.std(), len(names))[document]
        ),
        "A tenth of the documents are damaged": lambda: shown(
            both, shuffled() * np.where(random.random(len(names)) < 0.1, 0.5, 1)[document]
        ),
        "Two systems, swapped by sentence": lambda: shown(
            domains, (scores - others) * random.choice([-1, 1], len(scores)), True
        ),
        "Two systems, swapped by document": lambda: shown(
            both, (scores - others) * random.choice([-1, 1], len(names))[document], True
        ),
        "`--check`, with the systems swapped by sentence": check_fails,
    }
    print("\n| no true slice | analyses that show one |\n|---|---|")
    for name, null in nulls.items():
        print(f"| {name} | {sum(null() for _ in range(trials))} of {trials} |", flush=True)


def _planted(data: SystemOutputs, plain: Analysis, documents: Analysis) -> None:
    evaluation, random = plain.evaluation, np.random.default_rng(0)
    first, second = evaluation.systems.values()
    words = " ".join(first.texts).split()

    def scored(texts: list[str]) -> Outputs:
        return replace(
            first,
            texts=texts,
            statistics=evaluation.scorer.statistics(Texts(data.sources, texts, data.references)),
        )

    def having(pattern: str) -> np.ndarray:
        return np.array([bool(re.search(pattern, source, re.IGNORECASE)) for source in data.sources])

    cut = scored([text[: int(0.6 * len(text))] for text in first.texts])
    garbled = scored(
        [
            " ".join(
                words[random.integers(len(words))] if random.random() < 0.4 else word for word in text.split()
            )
            for text in first.texts
        ]
    )
    lengths, domain = np.array([len(text.split()) for text in data.sources]), np.array(data.columns["domain"])
    planted = {
        "a digit": [having(r"\d")],
        "a question mark": [having(r"\?")],
        "one word (3 of them)": [having(rf"\b{word}\b") for word in ("if", "people", "said")],
        "at most 6 words": [lengths <= 6],
        "over 30 words": [lengths > 30],
        "a digit and over 20 words": [having(r"\d") & (lengths > 20)],
        "a domain, not given (4 of them)": [domain == each for each in np.unique(domain)],
    }

    def f1(analysis: Analysis, damaged: Outputs, mask: np.ndarray, against: str | None = None) -> float:
        systems = {"first": _mixed(first, damaged, mask)} | ({against: second} if against else {})
        found = _with_systems(analysis, systems).slices("first", against).slices
        return 2 * mask[found[0].rows].sum() / (len(found[0].rows) + mask.sum()) if found else 0.0

    print(
        "| damaged where the source has | cut | cut, with documents | cut, against another system | garbled |"
    )
    print("|---|---|---|---|---|")
    for name, masks in planted.items():
        ways = [(plain, cut, None), (documents, cut, None), (plain, cut, "second"), (plain, garbled, None)]
        cells = [
            np.mean([f1(analysis, damaged, mask, against) for mask in masks])
            for analysis, damaged, against in ways
        ]
        print(f"| {name} | {' | '.join(f'{cell:.2f}' for cell in cells)} |", flush=True)


def _mixed(usual: Outputs, other: Outputs, chosen: np.ndarray) -> Outputs:
    statistics = {
        key: np.where(chosen[:, None], other.statistics[key], counts)
        for key, counts in usual.statistics.items()
    }
    return Outputs(
        rows=usual.rows, texts=np.where(chosen, other.texts, usual.texts).tolist(), statistics=statistics
    )


def _with_systems(analysis: Analysis, systems: dict[str, Outputs]) -> Analysis:
    """The candidates depend on no system, so they are found once."""
    evaluation: Evaluation = replace(analysis.evaluation, systems=systems)
    changed = Analysis(evaluation)
    changed.candidates = analysis.candidates
    return changed


if __name__ == "__main__":
    main()
