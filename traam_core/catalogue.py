"""The distinct biconstituents of a corpus: their words, their vectors and where they occur."""

import gzip
import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from safetensors.numpy import load_file, save

from traam_core.distributional import directions
from traam_core.forest import Forest
from traam_core.forms import has_word, search_form
from traam_core.trees import Span, words

MOST_BICONSTITUENTS = 100_000
MOST_EXAMPLES = 20
SHAPES = {0: "bitoken", 1: "straight", -1: "inverted"}


@dataclass(frozen=True, eq=False)
class Catalogue:
    """Biconstituents are numbered by falling count, and then by size.

    `table` has the columns source, target, tree (in the slides' notation), shape, count and size, which
    is the number of words on the longer side.
    """

    table: pd.DataFrame
    vectors: np.ndarray
    sentences: list[list[str]]
    occurrences: list[list[list[int]]]  # for each biconstituent, some of: a sentence's number, then a Span

    @classmethod
    def of(cls, forest: Forest, vectors: np.ndarray) -> Self:
        counts = np.bincount(forest.identity)
        nodes, starts = np.argsort(forest.identity, kind="stable"), np.cumsum(counts) - counts
        sizes = forest.lengths[nodes[starts]].max(axis=1)
        kept = np.lexsort((sizes, -counts))[:MOST_BICONSTITUENTS]
        trees = [forest.subtrees[identity] for identity in kept]
        table = pd.DataFrame(
            [map(" ".join, words(tree)) for tree in trees], columns=["source", "target"]
        ).assign(
            tree=list(map(str, trees)),
            shape=[SHAPES[order] for order in forest.order[nodes[starts[kept]]].tolist()],
            count=counts[kept],
            size=sizes[kept],
        )
        places = np.column_stack([forest.tree_of, forest.spans])[nodes]
        occurrences = [places[starts[i] : starts[i] + min(counts[i], MOST_EXAMPLES)].tolist() for i in kept]
        sentences = [list(map(" ".join, pair)) for pair in forest.sentences]
        return cls(table, vectors[kept], sentences, occurrences)

    def __len__(self) -> int:
        return len(self.table)

    def save(self, folder: Path) -> None:
        record = {
            "table": self.table.to_dict("list"),
            "sentences": self.sentences,
            "occurrences": self.occurrences,
        }
        text = json.dumps(record, ensure_ascii=False, separators=(",", ":"))
        (folder / "catalogue.json.gz").write_bytes(gzip.compress(text.encode(), 6, mtime=0))
        (folder / "catalogue.safetensors").write_bytes(save({"vectors": self.vectors.astype(np.float16)}))

    @classmethod
    def load(cls, folder: Path) -> Self:
        record = json.loads(gzip.decompress((folder / "catalogue.json.gz").read_bytes()))
        vectors = load_file(folder / "catalogue.safetensors")["vectors"].astype(np.float32)
        return cls(pd.DataFrame(record["table"]), vectors, record["sentences"], record["occurrences"])

    def examples(self, item: int) -> list[tuple[str, str, Span]]:
        """Sentence pairs that hold a biconstituent, with its place in them."""
        return [
            (self.sentences[row][0], self.sentences[row][1], Span(*span))
            for row, *span in self.occurrences[item]
        ]

    def search(self, query: str) -> np.ndarray:
        """Those with these words in either language, or `words / words` in one each; closest matches first.

        Case, accents and punctuation between words are ignored. The last word may be unfinished, unless the
        whole of it is found.
        """
        if not search_form(query):
            signs = [
                self.table[side].str.contains(query.strip(), regex=False) for side in ("source", "target")
            ]
            return np.flatnonzero((signs[0] | signs[1]) & bool(query.strip()))
        first, _, second = map(search_form, query.partition("/"))
        whole = search_form(query)
        asked = [(whole, ""), ("", whole)]
        if first and second:
            asked += [(first, second), (second, first)]
        spelt = [(" ".join(a.replace(" ", "")), " ".join(b.replace(" ", ""))) for a, b in asked]
        for ways, ending in ((asked, " "), (asked, ""), (spelt, " ")):
            found, exact = np.zeros((2, len(self)), bool)
            for way in ways:
                sides = [(texts, part) for texts, part in zip(self._searchable, way, strict=True) if part]
                found |= np.all(
                    [texts.str.contains(f" {part}{ending}", regex=False) for texts, part in sides], 0
                )
                exact |= np.all([texts == f" {part} " for texts, part in sides], 0)
            if found.any():
                items = np.flatnonzero(found)
                return items[np.lexsort((~exact[items], ~self.worded[items]))]
        return np.array([], int)

    def neighbours(
        self, vector: np.ndarray, count: int, among: np.ndarray | None = None
    ) -> list[tuple[int, float]]:
        """The nearest by cosine, with their cosines."""
        cosines = self._directions @ directions(vector)
        among = np.arange(len(self)) if among is None else among
        best = among[np.argsort(-cosines[among], kind="stable")[:count]]
        return list(zip(best.tolist(), cosines[best].tolist(), strict=True))

    def with_vectors(self, items: np.ndarray) -> pd.DataFrame:
        columns = [f"v{number}" for number in range(self.vectors.shape[1])]
        return self.table.iloc[items].join(
            pd.DataFrame(self.vectors[items].astype(float).round(5), items, columns)
        )

    @cached_property
    def worded(self) -> np.ndarray:
        """Which have a letter or a digit in both languages."""
        sides = zip(self.table["source"].tolist(), self.table["target"].tolist(), strict=True)
        return np.array([has_word(source) and has_word(target) for source, target in sides])

    @cached_property
    def _searchable(self) -> list[pd.Series]:
        return [
            pd.Series([f" {search_form(text)} " for text in self.table[side].tolist()])
            for side in ("source", "target")
        ]

    @cached_property
    def _directions(self) -> np.ndarray:
        return directions(self.vectors)
