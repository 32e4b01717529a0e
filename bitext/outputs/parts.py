"""The files or columns of one test set, which must be as long as each other and in step."""

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Self

import numpy as np

from bitext.errors import InputError
from bitext.outputs.columns import Role
from bitext.outputs.shifts import Shift, Sketch, longest_shift, parting_row, support
from bitext.outputs.spans import Span
from bitext.wording import counted

_PEERS = 2  # other translations that each is compared with
# A system that translates whole documents may itself be off for a few sentences, and then recover.
_BRIEF, _BRIEF_SHARE = 25, 0.05
_CLEAR = 0.02  # a mean gain in likeness that is more than noise


@dataclass(frozen=True)
class Part:
    label: str  # as a message names it
    cells: list[str]
    lines: Sequence[int]
    unit: str = "line"
    role: Role | None = None  # of a further column, where its file or the user said
    spans: list[Span] = field(default_factory=list)  # in a system's outputs

    @classmethod
    def of(cls, label: str, cells: Iterable[object]) -> Self:
        """A list that was given in Python."""
        if isinstance(cells, str):
            raise InputError(f"{label} is one string. Give a list, with a string for each sentence.")
        if isinstance(cells, Mapping | Set) or not isinstance(cells, Iterable):
            raise InputError(f"{label} is not a list. Give one, in the order of the sources.")
        texts = [_text(cell, label, row) for row, cell in enumerate(cells)]
        return cls(label, texts, range(len(texts)), "row")

    def place(self, row: int) -> str:
        return f"{self.unit} {self.lines[min(row, len(self.lines) - 1)]}"


def _text(cell: object, label: str, row: int) -> str:
    if isinstance(cell, str):
        return str(cell)
    if isinstance(cell, bytes | list | tuple | Mapping | Set | np.ndarray) and not label.startswith("Column"):
        raise InputError(f'{label}, row {row}: {cell!r:.40} is not text. Give a string, or "" for none.')
    text = str(cell)
    return "" if cell is None or text in ("nan", "<NA>", "NaT") else text


def check_parts(source: Part, translations: list[Part], columns: list[Part]) -> None:
    if not source.cells:
        raise InputError(f"There are no sentences in {source.label}. Give at least one.")
    others = [*translations, *columns]
    odd = [part for part in others if len(part.cells) != len(source.cells)]
    if len(odd) == len(others) > 1 and len({len(part.cells) for part in odd}) == 1:
        raise _unequal(source, others[0], others[0])
    if odd:
        # Another translation shows the place better than the source does.
        peer = next((part for part in translations if len(part.cells) == len(source.cells)), source)
        raise _unequal(odd[0], source, peer if odd[0] in translations else None)


def _unequal(part: Part, right: Part, peer: Part | None) -> InputError:
    extra = len(part.cells) - len(right.cells)
    row = parting_row(Sketch.of(part.cells), Sketch.of(peer.cells)) if peer and part.cells else None
    if row is None:
        advice = "Look for a missing line, a heading, or a sentence broken in two."
    elif row < min(len(part.cells), len(right.cells)):
        advice = f"They stop matching near {part.place(row)} of {part.label}. {_remedy(-extra)}"
    elif extra > 0:
        advice = f"They seem to match until then, so remove {part.place(row)} and what follows it."
    else:
        advice = f"It seems to match up to its last, {part.place(row)}, so add the rest."
    return InputError(
        f"{part.label} has {len(part.cells)} {_units(part)}, but {right.label} has {len(right.cells)}. "
        f"{advice}" + (" An empty output needs its empty line, also at the end." if extra < 0 else "")
    )


def _units(part: Part) -> str:
    return counted(len(part.cells), part.unit).split()[-1]


def check_shifts(source: Part, translations: list[Part], allowed: bool) -> list[str]:
    """Refuse a part that seems shifted, unless that is `allowed` or brief. Those get a note."""
    notes, count = [], len(source.cells)
    for part, shift, other in _shifted(source, translations):
        found = (
            f"{part.label} seems shifted from about {part.place(shift.start)} to {part.place(shift.end - 1)}"
            f": each {part.unit} there matches the one {abs(shift.offset)} "
            f"{'below' if shift.offset > 0 else 'above'} it in {other.label}."
        )
        size = shift.end - shift.start
        if not allowed and (size > min(_BRIEF, _BRIEF_SHARE * count) or shift.end + _BRIEF > count):
            raise InputError(f"{found} {_remedy(shift.offset)} To score it as it is, add --allow-shifted.")
        notes.append(f"{found} That lowers the scores.")
    return notes


def _shifted(source: Part, translations: list[Part]) -> list[tuple[Part, Shift, Part]]:
    """Each part that matches another better some lines away than on its own line."""
    original, sketches = Sketch.of(source.cells), [Sketch.of(part.cells) for part in translations]
    blamed: list[tuple[Part, Shift, Part]] = []
    among_peers = False
    for at, (part, sketch) in enumerate(zip(translations, sketches, strict=True)):
        peers = [other for other in range(len(sketches)) if other != at][:_PEERS]
        shifts = [longest_shift(sketch, sketches[peer]) for peer in peers]
        among_peers |= any(shifts)
        # Of two translations that disagree, the source tells which has moved.
        least = -_CLEAR if all(shifts) else _CLEAR
        found = [
            (part, shift, translations[peer])
            for shift, peer in zip_longest(shifts, peers)
            if shift and support(sketch, original, shift) > least
        ]
        if not found and (shift := longest_shift(sketch, original)):
            found = [(part, shift, source)]
        blamed += found[:1]
    if len(blamed) > max(1, len(translations) / 2) and not among_peers:
        part, shift, _ = blamed[0]
        blamed = [(source, Shift(shift.start, shift.end, -shift.offset), part)]
    return blamed


def _remedy(offset: int) -> str:
    if offset > 0:
        return "Look there for a line that is missing, or two that were joined."
    return "Look there for a line too many, or a sentence broken in two."
