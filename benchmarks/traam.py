"""TRAAM's phrases and categories against the English and French treebanks of pud-en-fr, beside baselines.

    python benchmarks/traam.py [--seeds 3] [--hansards 25447] [--half first] [--json]

The treebanks only score. The defaults were chosen on the first 500 pairs; the last 500 are reported.
"""

import argparse
import time
import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.preprocessing import normalize

from benchmarks.commands import print_rows
from bitext.datasets import load_pairs
from bitext.pud import PHRASE_COLUMNS, Phrases, read_phrases
from traam_core import TRAAM, BracketingITG, TRAAMConfig, config
from traam_core.biparser.grammar import LeftOut
from traam_core.forest import Forest
from traam_core.forms import has_word
from traam_core.scores import category_scores, phrase_nodes
from traam_core.trees import words

HALVES = {"first": slice(0, 500), "last": slice(500, 1000)}
LANGUAGES = ("English", "French")


def right_branching(sentences: Iterable[list[str]], gold: Sequence[Phrases]) -> int:
    """The gold phrases that run to the sentence's last word."""
    ends = [max(at for at, word in enumerate(words) if has_word(word)) + 1 for words in sentences]
    return sum(end == last for phrases, last in zip(gold, ends, strict=True) for _, end in phrases)


def measure(options: argparse.Namespace) -> Iterator[dict[str, Any]]:
    pud, half = load_pairs(["pud-en-fr"]).corpus, HALVES[options.half]
    pairs = [*pud, *list(load_pairs(["hansards"]).corpus)[: options.hansards]]
    with warnings.catch_warnings(action="ignore", category=LeftOut):
        trees = BracketingITG().fit(pairs).parse(pairs)
    forest = Forest(filter(None, trees[half]))
    found = []
    for side, column in enumerate(PHRASE_COLUMNS):
        gold = list(map(read_phrases, pud.columns[column][half]))
        found.append(nodes := phrase_nodes(forest, gold, side))
        total, language = sum(map(len, gold)), {"language": LANGUAGES[side]}
        ends = right_branching((sentence[side] for sentence in forest.sentences), gold)
        texts = [" ".join(words(forest.subtrees[forest.identity[node]])[side]) for node in nodes]
        bags = normalize(CountVectorizer(analyzer=str.split).fit_transform(texts)).toarray()
        yield language | {"system": "right-branching", "phrase_recall": 100 * ends / total}
        yield language | {"system": "biparser", "phrase_recall": 100 * len(nodes) / total}
        yield language | {"system": "bag of words"} | category_scores(bags, nodes, forest)
    for name, changes in [
        ("untrained", {"steps": 0}),
        *((f"seed {n}", {"seed": n}) for n in range(options.seeds)),
    ]:
        start = time.process_time()
        model = TRAAM(TRAAMConfig.preset(options.preset, **changes), "cpu").fit(trees)
        vectors, seconds = model.biconstituent_vectors(forest), time.process_time() - start
        for spoken, nodes in zip(LANGUAGES, found, strict=True):
            scores = category_scores(vectors[forest.identity[np.array(list(nodes))]], nodes, forest)
            yield {"language": spoken, "system": f"TRAAM, {name}", **scores, "cpu_seconds": seconds}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument(
        "--hansards", type=int, help="how many of its pairs to learn from too; by default, all"
    )
    parser.add_argument("--half", choices=HALVES, default="last")
    parser.add_argument("--preset", choices=config.PRESETS, default="default")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    print_rows(measure(options), 1, options.json)


if __name__ == "__main__":
    main()
