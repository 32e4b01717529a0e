"""Data sets whose trees are the user's own."""

import re
from collections.abc import Sequence
from pathlib import Path

from bitext import Corpus, Dataset, InputError
from bitext.splits import hold_out
from traam_core.trees import Tree, read_tree, read_trees, words

BIPARSE_COLUMN = "biparse"
_OPENS_WITH_A_TREE = re.compile(rb"(\xef\xbb\xbf)?\s*A[\[<][^\t\n]*(\n|$)")


def is_biparse_file(data: Sequence[str]) -> bool:
    if len(data) != 1 or not Path(data[0]).is_file():
        return False
    with Path(data[0]).open("rb") as file:
        return bool(_OPENS_WITH_A_TREE.match(file.read(100_000)))


def biparse_dataset(text: str, name: str) -> Dataset:
    """From one tree a line, in the slides' notation."""
    trees = read_trees(text, name)
    if not trees:
        raise InputError(f"{name} holds no biparse. Write one on each line, such as A<A[a/x]A[b/y]>.")
    corpus = Corpus.of((" ".join(source), " ".join(target)) for source, target in map(words, trees))
    corpus.columns[BIPARSE_COLUMN] = list(map(str, trees))
    splits = hold_out(corpus, ["test"])
    return Dataset(name=name, train=splits["train"], test=splits["test"])


def given_trees(corpus: Corpus) -> list[Tree]:
    trees = []
    for source, cell in zip(corpus.sources, corpus.columns[BIPARSE_COLUMN], strict=True):
        try:
            trees.append(read_tree(cell))
        except InputError as error:
            raise InputError(f"In the column {BIPARSE_COLUMN}, beside “{source[:60]}”: {error}") from None
    return trees
