"""What each addition to the paper's model is worth: the default backbone, with one thing changed at a time.

    python benchmarks/additions.py parsing|translation [--json]

Parsing is five-fold cross-validation on GeoQuery's 600 training pairs. Translation trains briefly on 10,000
pairs of Multi30k, and is scored on its dev set. No test set is read. Q0 decodes.
"""

import argparse
import json
import sys
import time
from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from joblib import Parallel, delayed

from bitext import Corpus, Dataset
from bitext.datasets import load_dataset
from fitting import Monitor
from fitting.devices import using_threads
from lems_analysis.executor import NO_EXECUTOR
from lems_analysis.metrics import Texts
from lems_analysis.scores import Scorer, corpus_scores
from lems_analysis.vectors import effective_rank
from lems_core import LEMSConfig
from lems_core.backbone import Backbone, resolve
from lems_core.fitted import n_best
from lems_core.geo import executor_for
from lems_core.recurrent.backbone import RecurrentBackbone

CPU = torch.device("cpu")
FOLDS = 5
Settings = dict[str, Any]

PARSING: list[Settings] = [
    {"recombination": 0, "effort": 2.5},  # as many steps as the default
    {"nesting": 0},
    {"copy": False},
    {"tokens": "words"},
    {"label_smoothing": 0},
    {"bag_of_words": 0},
]
TRANSLATION: list[Settings] = [
    {"architecture": "paper"},
    {"schedule": "constant"},
    {"label_smoothing": 0},
    {"tokens": "subwords"},
    {"sampled_softmax": False},
    {"precision": "float32"},
    {"bag_of_words": 0},
]


@dataclass(frozen=True)
class Trial:
    change: str
    scores: dict[str, float]


def folds(data: Dataset) -> list[Dataset]:
    fold_of = np.random.default_rng(0).permutation(len(data.train)) % FOLDS

    def where(chosen: np.ndarray) -> Corpus:
        return data.train.take(np.flatnonzero(chosen).tolist())

    return [replace(data, train=where(fold_of != fold), dev=where(fold_of == fold)) for fold in range(FOLDS)]


def in_words(change: Settings) -> str:
    return ", ".join(f"{name}={str(value).lower()}" for name, value in change.items()) or "default"


def try_change(data: Dataset, base: Settings, change: Settings) -> list[Trial]:
    """The default's backbone also serves the changes to decoding."""
    config = resolve(LEMSConfig(**base | change), data.train, CPU)
    with using_threads(1):
        start = time.process_time()
        backbone = RecurrentBackbone.fit(
            config, data.train, Corpus(), executor_for(data.facts), CPU, Monitor()
        )
        figures = {"training_seconds": time.process_time() - start}
        figures["effective_rank"] = effective_rank(backbone.encode(data.train.sources).after)
        scorer = Scorer.for_corpus(data.train, backbone.executor)

        def trial(name: str, **decoding: Any) -> Trial:
            outputs = translate(backbone, data.dev.sources, replace(config, **decoding))
            return Trial(
                name,
                corpus_scores(scorer.statistics(Texts(data.dev.sources, outputs, data.dev.references)))
                | figures,
            )

        trials = [trial(in_words(change))]
        if not change:
            trials.append(trial("beam=1", beam=1))
            if backbone.executor:
                backbone.executor = NO_EXECUTOR
                trials.append(trial("a beam that does not execute"))
            else:
                trials.append(trial("length_penalty=0", length_penalty=0))
    print(*trials, sep="\n", file=sys.stderr)
    return trials


def translate(backbone: Backbone, sentences: list[str], config: LEMSConfig) -> list[str]:
    ranked = n_best(backbone, backbone.q0, [*map(backbone.respell, sentences)], config)
    return [outputs[0].text for outputs in ranked]


def measure(task: str) -> dict[str, dict[str, float]]:
    """For each change, its figures' means over the folds."""
    if task == "parsing":
        parts, base, changes = folds(load_dataset(["geoquery-600"])), {}, PARSING
    else:
        parts, base, changes = [load_dataset(["multi30k-en-fr"], limit=10_000)], {"epochs": 6}, TRANSLATION
    work = (delayed(try_change)(data, base, change) for change in [{}, *changes] for data in parts)
    by_change = defaultdict(list)
    for trials in Parallel(n_jobs=-1)(work):
        for trial in trials:
            by_change[trial.change].append(trial.scores)
    return {
        change: {name: round(float(np.mean([fold[name] for fold in scores])), 1) for name in scores[0]}
        for change, scores in by_change.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("task", choices=["parsing", "translation"])
    parser.add_argument("--json", action="store_true", help="print one line of JSON")
    arguments = parser.parse_args()
    print(json.dumps(measure(arguments.task), indent=None if arguments.json else 2))


if __name__ == "__main__":
    main()
