"""One list of a test set (its sources, a reference, a system or a column), and where each entry came from."""

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from bitext.errors import InputError
from bitext.outputs.columns import Role
from bitext.outputs.spans import Span


@dataclass(frozen=True)
class Part:
    label: str  # as a message names it
    cells: list[str]
    lines: Sequence[int]
    unit: str = "line"
    role: Role | None = None  # of a further column, where its file or the user said
    spans: list[Span] = field(default_factory=list)  # in a system's outputs

    @classmethod
    def of(cls, label: str, cells: Iterable[object], is_text: bool = True) -> Self:
        """A list that was given in Python."""
        if isinstance(cells, str):
            raise InputError(f"{label} is one string. Give a list, with a string for each sentence.")
        if isinstance(cells, Mapping | Set) or not isinstance(cells, Iterable):
            raise InputError(f"{label} is not a list. Give one, in the order of the sources.")
        texts = []
        for row, cell in enumerate(cells):
            if is_text and isinstance(cell, bytes | list | tuple | Mapping | Set | np.ndarray):
                raise InputError(
                    f'{label}, row {row}: {cell!r:.40} is not text. Give a string, or "" for none.'
                )
            is_gap = cell is None or (not isinstance(cell, str) and str(cell) in ("nan", "<NA>", "NaT"))
            texts.append("" if is_gap else str(cell))
        return cls(label, texts, range(len(texts)), "row")

    def place(self, row: int) -> str:
        return f"{self.unit} {self.lines[min(row, len(self.lines) - 1)]}"
