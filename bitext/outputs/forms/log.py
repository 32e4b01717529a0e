"""What every tool's file is turned into: a table with ids, and what the tool said of each output."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Self

from bitext.errors import InputError
from bitext.outputs.spans import Span
from bitext.readers import limits
from bitext.readers.records import cell_of, refuse_half_characters
from bitext.readers.table import Table, column_names
from bitext.wording import counted, listed

STOP_REASONS = ("finish_reason", "stop_reason", "done_reason")  # as columns of a table
OUT_OF_TOKENS = ("length", "max_tokens", "max_output_tokens", "model_length")  # as reasons for stopping


@dataclass(kw_only=True)
class Sample:
    """One system's output for one sentence."""

    id: str
    line: int
    system: str = "output"
    output: str | None = None  # None in a file that has only scores, or only sentences
    cells: dict[str, str] = field(default_factory=dict)  # the source, and what else describes the sentence
    references: Sequence[str] = ()
    scores: Mapping[str, Any] = field(default_factory=dict)
    spans: Sequence[Span] = ()  # their rows are set later
    failed: bool = False


@dataclass(kw_only=True)
class Log(Table):
    # The ids are the file's own names, or count the test set's rows from 0, or only this file's records.
    id_kind: Literal["name", "row", "position"] = "name"
    model: str = ""  # the name of its one system
    lower_is_better: bool | None = None  # of its scores, where the form says
    ids: list[str] = field(default_factory=list)
    samples: dict[str, dict[str, Sample]] = field(default_factory=dict)  # by system and id
    notes: dict[str, str] = field(default_factory=dict)  # for a report, by the column that they concern

    @property
    def has_scores(self) -> bool:
        return any(sample.scores for samples in self.samples.values() for sample in samples.values())

    def gather(self, samples: Iterable[Sample], path: Path, reference: str = "reference") -> Self:
        """A row for each id, and a column for each system."""
        rows: dict[str, Sample] = {}
        for sample in samples:
            seen = self.samples.setdefault(sample.system, {}).setdefault(sample.id, sample)
            if seen is not sample:
                raise InputError(
                    f"{path.name} has the id {sample.id[:40]} twice ({self.unit}s {seen.line} and "
                    f"{sample.line}). Keep one run in a file, with one output for each id."
                )
            rows.setdefault(sample.id, sample)
            limits.check_counts(len(self.samples), len(sample.references))
        self.ids = list(rows)
        self.fill(((sample.line, dict(sample.cells)) for sample in rows.values()), path)
        for at in range(max((len(sample.references) for sample in rows.values()), default=0)):
            cells = ["".join(sample.references[at : at + 1]) for sample in rows.values()]
            self.references.append(self._add(f"{reference} {at + 1}" if at else reference, cells))
        for system in list(self.samples):
            self._add_system(system, path)
        refuse_half_characters(self, path)
        return self

    def keep(self, rows: Sequence[int | None]) -> None:
        super().keep(rows)
        self.ids = ["" if row is None else self.ids[row] for row in rows]

    def _add_system(self, system: str, path: Path) -> None:
        samples = self.samples.pop(system)
        if any(sample.output is not None for sample in samples.values()):
            system = self._add(system, [samples[id].output or "" if id in samples else "" for id in self.ids])
            self.systems.append(system)
        self.samples[system] = samples
        if failed := [id for id in self.ids if id not in samples or samples[id].failed]:
            self.notes[system] = (
                f"{counted(len(failed), 'request')} failed in {path.name} (id {listed(failed, 5)}). "
                "Each is scored as an empty output."
            )

    def _add(self, title: str, cells: list[str]) -> str:
        title = column_names([*self.columns, title])[-1]
        self.columns[title] = cells
        return title


def cells_of(record: Mapping[str, Any], prefix: str) -> dict[str, str]:
    """A record's text and numbers, at any depth, with names such as `doc.translation.en`."""
    cells: dict[str, str] = {}
    for name, value in record.items():
        if isinstance(value, dict):
            cells |= cells_of(value, f"{prefix}.{name}")
        elif not isinstance(value, list):
            cells[f"{prefix}.{name}"] = cell_of(value)
    return cells


def numbers_of(scores: Mapping[str, Any]) -> dict[str, Any]:
    """A metric of the whole corpus logs its inputs for each sample, and these are no scores."""
    return {
        name: value for name, value in scores.items() if isinstance(value, int | float) and value == value
    }


def not_generated(path: Path) -> InputError:
    return InputError(
        f"{path.name} holds the likelihoods of given answers, as a multiple-choice task does, and no text "
        "that the model wrote. Give the log of a task that generates text."
    )
