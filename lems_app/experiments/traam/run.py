"""A stored TRAAM run, and what it makes of a new pair."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from bitext import InputError
from lems_app.store import Manifest, Store
from traam_core.biparser.config import LONGEST
from traam_core.catalogue import Catalogue
from traam_core.trees import Leaf, Node, Tree, read_tree, spans, words

if TYPE_CHECKING:
    from traam_core import TRAAM, BracketingITG


@dataclass(frozen=True)
class Parsed:
    tree: Tree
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
        return Catalogue.load(self.store.path(self.manifest.stages["network"]))

    @cached_property
    def grammar(self) -> "BracketingITG":
        from traam_core import BracketingITG

        return BracketingITG.load(self.store.path(self.manifest.stages["biparses"]))

    @cached_property
    def model(self) -> "TRAAM":
        from traam_core import TRAAM

        return TRAAM.load(self.store.path(self.manifest.stages["network"]), "cpu")

    def parse(self, source: str, target: str) -> Parsed:
        biparse = self.grammar.explain(source, target)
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
        return Parsed(tree, posterior, phrases, self.model.transform(phrases), unseen)
