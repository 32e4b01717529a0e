"""What a reader is told, and what it tells."""

from dataclasses import dataclass, field
from typing import Any, Self

from bitext.corpus import Corpus
from bitext.wording import counted, places

DATA_SET = "data set"  # the form of what was asked for by name


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """Choices that settle what a file leaves open. None means "find out from the file"."""

    source: str | int | None = None  # a column's name, or its number from 1
    target: str | int | None = None
    header: bool | None = None
    delimiter: str | None = None  # "tab", "comma", "semicolon", "space", or the character itself
    sheet: str | int | None = None  # a worksheet's name, or its number from 1
    prefer: tuple[str, ...] = ()  # source and target names, used if the file has both
    allow_shifted: bool = False  # go on although the two sides look shifted against each other


@dataclass(frozen=True, slots=True)
class Skipped:
    # Reasons that are no sign of a fault.
    EMPTY, ABOVE, TAGS = "empty", "above the header", "tags, not sentences"

    line: int  # from 1; a row or a record in a form that has no lines
    reason: str


@dataclass(frozen=True, kw_only=True)
class Reading:
    """A corpus, with an account of how it was read. Data rows are the rows below any header."""

    corpus: Corpus
    files: list[str]
    form: str
    rows: list[int]  # each pair's data row, from 0
    row_count: int
    lines: list[int]  # where each pair starts in the file, from 1
    source_column: str = ""
    target_column: str = ""
    titles: list[str] = field(default_factory=list)  # every column that could be chosen as a side
    unit: str = "line"
    skipped: list[Skipped] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)

    @classmethod
    def whole(cls, corpus: Corpus, name: str) -> Self:
        """For pairs that come from no file of the user's."""
        rows = list(range(len(corpus)))
        lines = [row + 1 for row in rows]
        return cls(
            corpus=corpus,
            files=[name],
            form=DATA_SET,
            rows=rows,
            row_count=len(rows),
            lines=lines,
            unit="pair",
        )

    def account(self) -> dict[str, Any]:
        """What was taken and what was skipped, as JSON."""
        return {
            "files": self.files,
            "form": self.form,
            "pairs": len(self.corpus),
            "source": self.source_column,
            "target": self.target_column,
            "columns": list(self.corpus.columns),
            "skipped": [{"line": skipped.line, "reason": skipped.reason} for skipped in self.skipped],
            "remarks": self.remarks,
        }

    def notes(self) -> list[str]:
        """What was taken and what was skipped, in plain words."""
        notes = [f"Read {counted(len(self.corpus), 'pair')} from {' and '.join(self.files)} ({self.form})."]
        if self.source_column:
            kept = f" Also kept: {', '.join(self.corpus.columns)}." if self.corpus.columns else ""
            notes.append(f"Source: {self.source_column}. Target: {self.target_column}.{kept}")
        return notes + self.skipped_notes() + self.remarks

    def skipped_notes(self) -> list[str]:
        lines: dict[str, list[int]] = {}
        for skipped in self.skipped:
            lines.setdefault(skipped.reason, []).append(skipped.line)
        return [
            f"Skipped {counted(len(numbers), self.unit)} ({reason}): {places(self.unit, numbers)}."
            for reason, numbers in lines.items()
        ]
