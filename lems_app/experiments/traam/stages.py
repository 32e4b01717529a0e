"""Making the two stages of a TRAAM run. The test split is held out of both; all other pairs train."""

import gzip
import json
import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bitext import Corpus, Dataset, InputError, pud
from bitext.generated.blocks import read_phrases
from fitting import Monitor, Progress
from lems_app.experiments.traam.corpora import BIPARSE_COLUMN, given_trees
from lems_app.store.files import write_json
from traam_core import BiparserConfig, TRAAMConfig
from traam_core.trees import Node, Tree, read_tree

if TYPE_CHECKING:
    from traam_core import TRAAM

_SUMMARY, _TREES = "summary.json", "trees.txt.gz"
_MOST_CATEGORISED = 5000


def read_summary(stage: Path) -> dict[str, Any]:
    return json.loads((stage / _SUMMARY).read_bytes())


def trees_text(biparses: Path) -> str:
    """A line for each pair of train, dev and test in turn; it is empty for a pair that was left out."""
    return gzip.decompress((biparses / _TREES).read_bytes()).decode()


def make_biparses(
    out: Path, dataset: Dataset, words: Corpus, config: BiparserConfig, monitor: Monitor
) -> None:
    from traam_core import BracketingITG
    from traam_core.biparser.grammar import LeftOut

    trees: list[Tree | None] = []
    with warnings.catch_warnings(action="ignore", category=LeftOut):  # the summary counts them
        if BIPARSE_COLUMN in dataset.train.columns and not config.tokens:
            config = replace(config, tokens="words")
        # Even beside given trees, the grammar is needed for the pairs that a user types.
        grammar = BracketingITG(config).fit([*dataset.train, *dataset.dev], words, monitor)
        for done, corpus in enumerate(dataset.splits.values()):
            monitor.report(Progress(task="Biparsing", done=done, total=len(dataset.splits)))
            trees += given_trees(corpus) if BIPARSE_COLUMN in corpus.columns else grammar.parse(corpus)
    grammar.save(out)
    text = "".join(f"{tree or ''}\n" for tree in trees)
    (out / _TREES).write_bytes(gzip.compress(text.encode(), 6, mtime=0))
    summary = {"pairs": len(trees), "too_long": trees.count(None), "inversion_rate": grammar.inversion_rate}
    write_json(out / _SUMMARY, summary | {"tokens": grammar.units})


def make_network(
    out: Path,
    work: Path,
    biparses: Path,
    dataset: Dataset,
    config: TRAAMConfig,
    device: str,
    monitor: Monitor,
) -> None:
    from traam_core import TRAAM
    from traam_core.catalogue import Catalogue
    from traam_core.forest import Forest

    trees = [read_tree(line) if line else None for line in trees_text(biparses).split("\n")[:-1]]
    training, test = trees[: len(trees) - len(dataset.test)], trees[len(trees) - len(dataset.test) :]
    model = TRAAM(config, device).fit(training, replace(monitor, checkpoints=work))
    if not model.weights.table.isfinite().all():
        raise InputError("The training diverged. Lower the setting learning_rate.")
    monitor.report(Progress(task="Scoring", done=0, total=2))
    untrained = TRAAM(replace(config, steps=0), device).fit(training)
    # A corpus of a few pairs has no test split, or one without a phrase in it.
    held_out = any(isinstance(tree, Node) for tree in test)
    scored, columns = (test, dataset.test.columns) if held_out else (training, {})
    metrics = _scores(model, scored, columns)
    metrics |= {f"{name}_untrained": value for name, value in _scores(untrained, scored, columns).items()}
    monitor.report(Progress(task="Scoring", done=1, total=2))
    forest = Forest(filter(None, trees))
    Catalogue.of(forest, model.biconstituent_vectors(forest)).save(out)
    model.save(out)
    scored_on = {"split": "test" if held_out else "train", "pairs": len(scored) - scored.count(None)}
    write_json(
        out / _SUMMARY, {"metrics": metrics, "scored_on": scored_on, "biconstituents": len(forest.subtrees)}
    )


def _scores(model: "TRAAM", trees: Sequence[Tree | None], columns: dict[str, list[str]]) -> dict[str, float]:
    from traam_core.forest import Forest
    from traam_core.scores import categories_of, category_ari, category_scores, memory_scores, phrase_nodes

    forest = Forest(filter(None, trees))
    scores = memory_scores(model, forest)
    if phrases := columns.get("phrases"):
        known = [read_phrases(cell) for cell, tree in zip(phrases, trees, strict=True) if tree]
        categories = dict(list(categories_of(forest, known).items())[:_MOST_CATEGORISED])
        if len(set(categories.values())) > 1:
            vectors = model.biconstituent_vectors(forest)[list(categories)]
            scores["category_ari"] = category_ari(vectors, list(categories.values()))
    elif phrases := columns.get(pud.PHRASE_COLUMNS[0]):
        spans = [pud.read_phrases(cell) for cell, tree in zip(phrases, trees, strict=True) if tree]
        nodes = dict(list(phrase_nodes(forest, spans, 0).items())[:_MOST_CATEGORISED])
        if len(set(nodes.values())) > 1:
            vectors = model.biconstituent_vectors(forest)[forest.identity[list(nodes)]]
            scores |= category_scores(vectors, nodes, forest)
    return scores
