"""How often weak slices are reported by chance, and how well planted ones are found, on WMT22's systems.

python -m benchmarks.weak_slices [--trials 200] [--data wmt22-en-zh]
"""

import argparse
import re
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd
from lems_analysis.atlas import Atlas
from lems_analysis.ngrams import chrf, chrf_counts

from bitext.outputs import read_outputs
from lems_analysis.candidates import Candidates
from lems_analysis.outputs import evaluation_of
from lems_analysis.weak_slices import find_slices


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=200)
    parser.add_argument("--data", default="wmt22-en-de")
    arguments = parser.parse_args()
    data, random = read_outputs(arguments.data), np.random.default_rng(0)
    first, second = list(data.systems.values())[:2]
    evaluation = evaluation_of(replace(data, systems={"first": first}))

    def knowing(*columns: str) -> Candidates:
        hidden = [f"column:{name}" for name in data.columns if name not in columns]
        return Candidates(Atlas(replace(evaluation, table=evaluation.table.drop(columns=hidden))))

    nothing, documents, domains, both = (
        knowing(*columns) for columns in [(), ["document"], ["domain"], ["document", "domain"]]
    )
    scores, others, cut = (
        chrf(chrf_counts(texts, data.references))
        for texts in (first, second, [text[: int(0.6 * len(text))] for text in first])
    )
    document, _ = pd.factorize(pd.Series(data.columns["document"]))
    count = document.max() + 1

    def shuffled() -> np.ndarray:
        return random.permutation(scores)

    nulls: dict[str, Callable[[], object]] = {
        "Scores shuffled": lambda: find_slices(domains, shuffled()).slices,
        "Right or wrong, shuffled": lambda: find_slices(domains, 100.0 * (shuffled() > 45)).slices,
        "Documents differ by chance": lambda: (
            find_slices(both, shuffled() + random.normal(0, 0.4 * scores.std(), count)[document]).slices
        ),
        "A tenth of the documents are damaged": lambda: (
            find_slices(both, shuffled() * np.where(random.random(count) < 0.1, 0.5, 1)[document]).slices
        ),
        "Two systems, swapped by sentence": lambda: (
            find_slices(domains, (scores - others) * random.choice([-1, 1], len(scores)), paired=True).slices
        ),
        "Two systems, swapped by document": lambda: (
            find_slices(both, (scores - others) * random.choice([-1, 1], count)[document], paired=True).slices
        ),
    }
    print("| no true slice | analyses that show one |\n|---|---|")
    for name, null in nulls.items():
        print(
            f"| {name} | {sum(bool(null()) for _ in range(arguments.trials))} of {arguments.trials} |",
            flush=True,
        )

    def having(pattern: str) -> np.ndarray:
        return np.array([bool(re.search(pattern, source, re.IGNORECASE)) for source in data.sources])

    lengths, domain = np.array([len(text.split()) for text in data.sources]), np.array(data.columns["domain"])
    planted = {
        "a digit": [having(r"\d")],
        "a question mark": [having(r"\?")],
        "one word (5 of them)": [
            having(rf"\b{word}\b") for word in ("if", "would", "people", "said", "from")
        ],
        "over 30 words": [lengths > 30],
        "a digit and over 20 words": [having(r"\d") & (lengths > 20)],
        "a domain, not given (4 of them)": [domain == each for each in np.unique(domain)],
    }
    print(
        "\n| outputs cut to 60% where the source has | F1 | with documents | against another system | both |"
    )
    print("|---|---|---|---|---|")
    for name, masks in planted.items():
        cells = []
        for paired, candidates in [(False, nothing), (False, documents), (True, nothing), (True, documents)]:
            found = [
                find_slices(candidates, np.where(mask, cut, scores) - paired * others, paired=paired).slices
                for mask in masks
            ]
            rows = [each[0].rows if each else [] for each in found]
            f1 = [
                2 * mask[top].sum() / (len(top) + mask.sum()) for mask, top in zip(masks, rows, strict=True)
            ]
            cells.append(f"{np.mean(f1):.2f}")
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
