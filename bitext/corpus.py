"""Sentence pairs, and a data set's splits of them."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate
from typing import Self

# Further references travel as columns with these names, so that stored data sets keep their form.
FURTHER_REFERENCE = re.compile(r"reference ([2-9]|[1-9][0-9]+)")


@dataclass(frozen=True)
class Corpus:
    """Line-aligned sources and targets. `columns` holds any further text about each pair, by name."""

    sources: list[str] = field(default_factory=list)
    targets: list[str] = field(default_factory=list)
    columns: dict[str, list[str]] = field(default_factory=dict)

    @classmethod
    def of(cls, pairs: Iterable[tuple[str, str]]) -> Self:
        if isinstance(pairs, cls):
            return pairs
        rows = list(pairs)
        return cls([source for source, _ in rows], [target for _, target in rows])

    @classmethod
    def joined(cls, parts: Sequence["Corpus"]) -> Self:
        """One after another. A part that lacks a column gets empty cells."""
        names = dict.fromkeys(name for part in parts for name in part.columns)
        columns = {
            name: [cell for part in parts for cell in part.columns.get(name, [""] * len(part))]
            for name in names
        }
        return replace(cls.of(pair for part in parts for pair in part), columns=columns)

    def __len__(self) -> int:
        return len(self.sources)

    def __iter__(self) -> Iterator[tuple[str, str]]:
        return zip(self.sources, self.targets, strict=True)

    @property
    def references(self) -> list[list[str]]:
        """The targets, then the columns `reference 2`, `reference 3` and so on, whose cells may be empty."""
        further = [cells for name, cells in self.columns.items() if FURTHER_REFERENCE.fullmatch(name)]
        return [self.targets, *further]

    @property
    def user_columns(self) -> dict[str, list[str]]:
        """Those that are not references."""
        return {name: cells for name, cells in self.columns.items() if not FURTHER_REFERENCE.fullmatch(name)}

    def map_references(self, change: Callable[[list[str]], list[str]]) -> Self:
        """With `change` applied to the targets, and to each further reference."""
        further = {
            name: change(cells) for name, cells in self.columns.items() if name not in self.user_columns
        }
        return replace(self, targets=change(self.targets), columns=self.columns | further)

    def take(self, rows: Sequence[int]) -> Self:
        def pick(cells: list[str]) -> list[str]:
            return [cells[row] for row in rows]

        columns = {name: pick(cells) for name, cells in self.columns.items()}
        return type(self)(pick(self.sources), pick(self.targets), columns)


@dataclass(frozen=True, kw_only=True)
class Dataset:
    """A corpus in splits; dev and test may be empty. `facts` is a fact file that targets can run against."""

    name: str
    train: Corpus
    dev: Corpus = field(default_factory=Corpus)
    test: Corpus = field(default_factory=Corpus)
    facts: str | None = None

    @property
    def splits(self) -> dict[str, Corpus]:
        """The splits that hold pairs, training first."""
        named = {"train": self.train, "dev": self.dev, "test": self.test}
        return {name: corpus for name, corpus in named.items() if len(corpus)}

    @property
    def last_split(self) -> Corpus:
        """The pairs that results are quoted on: test, or else dev, or else train."""
        *_, last = self.splits.values()
        return last

    @property
    def split_rows(self) -> dict[str, slice]:
        """Where each split lies among all pairs, which run through train, dev, then test."""
        train, dev, test = accumulate(map(len, (self.train, self.dev, self.test)))
        return {"train": slice(0, train), "dev": slice(train, dev), "test": slice(dev, test)}

    @property
    def held_out(self) -> dict[str, Corpus]:
        return {name: corpus for name, corpus in self.splits.items() if name != "train"}
