"""A test set with systems' outputs, and how one is made from lists or from the parts of files."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Self

from bitext.outputs.answers import keep_answers
from bitext.outputs.checks import check_parts, check_scores, check_shifts
from bitext.outputs.columns import SCORE, Column, Ratings, column_roles, typed_columns
from bitext.outputs.parts import Part
from bitext.outputs.spans import Span
from bitext.readers import limits
from bitext.wording import counted


@dataclass(frozen=True, kw_only=True)
class SystemOutputs:
    """Every list has an entry for each source. `of` and `read_outputs` check that."""

    name: str  # of the test set
    sources: list[str]
    references: list[list[str | None]] = field(default_factory=list)  # None for a gap
    systems: dict[str, list[str]]  # the text to be scored
    columns: dict[str, Column] = field(default_factory=dict)  # of the test set, such as `document`
    scores: dict[str, Ratings] = field(default_factory=dict)  # by metric
    spans: dict[str, list[Span]] = field(default_factory=dict)  # by system
    raw: dict[str, dict[int, str]] = field(default_factory=dict)  # outputs as written, where that differs
    notes: list[str] = field(default_factory=list)  # what a report must repeat

    def __len__(self) -> int:
        return len(self.sources)

    @classmethod
    def of(
        cls,
        sources: Iterable[object],
        systems: Mapping[str, Iterable[object]],
        references: Iterable[Iterable[object]] = (),
        columns: Mapping[str, Iterable[object]] | None = None,
        *,
        name: str = "outputs",
        verbatim: bool = False,
        allow_shifted: bool = False,
    ) -> Self:
        """From lists, arrays or Series. None and NaN are empty cells."""
        columns = {} if columns is None else columns
        return cls.from_parts(
            name,
            Part.of("the list of sources", sources),
            [Part.of(f"Reference {number}", cells) for number, cells in enumerate(references, start=1)],
            {system: Part.of(f"System {system}", cells) for system, cells in systems.items()},
            {title: Part.of(f"Column {title}", cells, is_text=False) for title, cells in columns.items()},
            verbatim=verbatim,
            allow_shifted=allow_shifted,
        )

    @classmethod
    def from_parts(
        cls,
        name: str,
        source: Part,
        references: list[Part],
        systems: dict[str, Part],
        columns: dict[str, Part],
        *,
        verbatim: bool,
        allow_shifted: bool,
        notes: Iterable[str] = (),
    ) -> Self:
        check_parts(source, references, systems, columns)
        notes = list(notes)
        raw: dict[str, dict[int, str]] = {}
        if not verbatim:
            references, systems, raw, taken_out = keep_answers(source, references, systems)
            notes += taken_out
        translations = [*references, *systems.values()]
        for part in (source, *translations):
            limits.check_lengths(part.cells, part.label, part.unit, part.lines)
        notes += check_shifts(source, translations, allow_shifted)

        cells = {title: part.cells for title, part in columns.items()}
        chosen = {title: part.role for title, part in columns.items() if part.role}
        roles = (
            column_roles({title: cells[title] for title in cells if title not in chosen}, [*systems]) | chosen
        )
        for title, part in columns.items():
            if roles[title].kind == SCORE:
                notes += check_scores(part)
        describing, scores = typed_columns(cells, [*systems], roles)
        with_gaps = [_with_gaps(part.cells) for part in references]
        notes += missing_reference_notes(with_gaps)
        return cls(
            name=name,
            sources=source.cells,
            references=[cells for cells in with_gaps if any(cells)],
            systems={system: part.cells for system, part in systems.items()},
            columns=describing,
            scores=scores,
            spans={system: part.spans for system, part in systems.items() if part.spans},
            raw=raw,
            notes=notes,
        )

    def to_json(self) -> dict[str, Any]:
        """A record for `json.dumps`."""
        return vars(self) | {
            "scores": {metric: vars(ratings) for metric, ratings in self.scores.items()},
            "spans": {system: [*map(asdict, spans)] for system, spans in self.spans.items()},
            "raw": {system: [*map(list, texts.items())] for system, texts in self.raw.items()},
        }

    @classmethod
    def from_json(cls, record: Mapping[str, Any]) -> Self:
        """It refuses nothing, and passes over keys that are not its own."""
        if "scores" in record:
            columns = record["columns"]
            scores = {metric: Ratings(**ratings) for metric, ratings in record["scores"].items()}
        else:  # format 2 kept every column as text
            columns, scores = typed_columns(record["columns"], [*record["systems"]])
        spans, raw = record.get("spans", {}), record.get("raw", {})
        return cls(
            name=record["name"],
            sources=record["sources"],
            references=[*map(_with_gaps, record["references"])],
            systems=record["systems"],
            columns=columns,
            scores=scores,
            spans={system: [Span(**span) for span in found] for system, found in spans.items()},
            raw={system: dict(texts) for system, texts in raw.items()},
            notes=record.get("notes", []),
        )


def missing_reference_notes(references: list[list[str | None]]) -> list[str]:
    if unscored := sum(not any(row) for row in zip(*references, strict=True)):
        return [f"There is no reference for {counted(unscored, 'row')}. Such a row is not scored."]
    return []


def _with_gaps(cells: Iterable[str | None]) -> list[str | None]:
    return [cell if cell and not cell.isspace() else None for cell in cells]
