"""A stored TRAAM run, and what it makes of a new pair."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from bitext import InputError
from bitext.spelling import Spelling
from bitext.splits import evenly, sentence_key
from lems_analysis.words import WordIndex
from lems_app.experiments.traam.stages import trees_text
from lems_app.store import Manifest, Store
from traam_core.biparser.config import LONGEST
from traam_core.catalogue import Catalogue
from traam_core.reordering import Reordering
from traam_core.trees import Leaf, Node, Tree, read_tree, spans, subtree_texts, words

if TYPE_CHECKING:
    from traam_core import TRAAM, BracketingITG


@dataclass(frozen=True)
class Parsed:
    tree: Tree
    readable: Tree  # without the corpus's escapes, as are `phrases`
    posterior: np.ndarray | None  # none for a tree that the user wrote
    phrases: list[Tree]  # its distinct subtrees of two bitokens or more, shortest first
    vectors: np.ndarray
    unseen: list[Leaf]


class TraamRun:
    """Each part is read when it is first asked for; only new pairs need torch and numba."""

    def __init__(self, store: Store, manifest: Manifest) -> None:
        self.store, self.manifest = store, manifest

    @cached_property
    def catalogue(self) -> Catalogue:
        """Its words are without a tokeniser's escapes; its trees are as they were learnt."""
        stored, (source, target) = self._stored, (spelling.readable for spelling in self._spellings)
        table = stored.table.assign(
            source=stored.table["source"].map(source), target=stored.table["target"].map(target)
        )
        return replace(stored, table=table, sentences=[[source(s), target(t)] for s, t in stored.sentences])

    @cached_property
    def reordering(self) -> Reordering:
        return Reordering(self.catalogue)

    def trees_text(self) -> str:
        return trees_text(self.store.path(self.manifest.stages["biparses"]))

    @cached_property
    def _stored(self) -> Catalogue:
        return Catalogue.load(self.store.path(self.manifest.stages["network"]))

    @cached_property
    def _spellings(self) -> list[Spelling]:
        # A typed phrase is not given a full stop.
        sides = zip(*self._stored.sentences, strict=True)
        return [replace(Spelling.learn(evenly(list(side), 5000)), final_mark="") for side in sides]

    @cached_property
    def _words(self) -> list[set[str]]:
        return [set(" ".join(side).split()) for side in zip(*self._stored.sentences, strict=True)]

    @cached_property
    def grammar(self) -> "BracketingITG":
        from traam_core import BracketingITG

        return BracketingITG.load(self.store.path(self.manifest.stages["biparses"]))

    @cached_property
    def model(self) -> "TRAAM":
        from traam_core import TRAAM

        return TRAAM.load(self.store.path(self.manifest.stages["network"]), "cpu")

    def parse(self, source: str, target: str) -> Parsed:
        """Case, punctuation and apostrophes are first brought into line with the corpus."""
        sides = zip((source, target), self.grammar.units, self._spellings, self._words, strict=True)
        typed = [
            spelling.respell(text, known) if unit == "words" else text
            for text, unit, spelling, known in sides
        ]
        biparse = self.grammar.explain(*typed)
        return self._parsed(biparse.tree, biparse.posterior)

    def read(self, notation: str) -> Parsed:
        tree = read_tree(notation)
        if max(map(len, words(tree))) > LONGEST:
            raise InputError(f"The tree has more than {LONGEST} words on a side. Try a part of it.")
        return self._parsed(tree, None)

    def _parsed(self, tree: Tree, posterior: np.ndarray | None) -> Parsed:
        sizes = {
            part: span.source_end - span.source_start + span.target_end - span.target_start
            for part, span in spans(tree)
        }
        phrases: list[Tree] = sorted(
            (part for part in sizes if isinstance(part, Node)), key=sizes.__getitem__
        ) or [tree]
        unseen = [part for part in sizes if isinstance(part, Leaf) and not self.model.knows(part)]
        shown = list(map(self._readable, phrases))
        return Parsed(tree, self._readable(tree), posterior, shown, self.model.transform(phrases), unseen)

    def _readable(self, tree: Tree) -> Tree:
        if isinstance(tree, Leaf):
            return Leaf(*map(Spelling.readable, self._spellings, tree))
        return Node(self._readable(tree.left), self._readable(tree.right), tree.inverted)


class Presence:
    """Which of a run's recurring phrases are in the biparses of some sentences, found by their sources."""

    def __init__(self, run: TraamRun, sources: list[str]) -> None:
        self._table = table = run.catalogue.table
        usable = table["tree"][(table["count"] > 1) & run.catalogue.worded]
        item_of = {tree.lower(): str(item) for item, tree in usable.items()}
        lines = filter(None, run.trees_text().split("\n"))
        trees = {
            sentence_key(pair[0]): line for pair, line in zip(run.catalogue.sentences, lines, strict=True)
        }
        found = [trees.get(sentence_key(source)) for source in sources]
        self._rows = np.flatnonzero([line is not None for line in found])
        # To the index, a sentence's words are the numbers of its phrases.
        phrases = [
            " ".join(filter(None, (item_of.get(text.lower()) for text in subtree_texts(line))))
            for line in found
            if line
        ]
        self._index = WordIndex(pd.Series(phrases, dtype="str"))

    def distinctive(self, chosen: np.ndarray, count: int) -> list[tuple[tuple[str, str], float, float]]:
        """Phrases, each with the share of the chosen sentences that have it, and of the others."""
        return [
            (tuple(self._table.loc[int(found.word), ["source", "target"]]), found.inside, found.outside)
            for found in self._index.distinctive(chosen[self._rows], count)
        ]
