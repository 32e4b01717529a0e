"""References, systems and columns, each from a column of the first file or from a file of its own."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from bitext.errors import InputError
from bitext.outputs.columns import (
    DESCRIPTION,
    SCORE,
    Role,
    column_roles,
    is_penalty,
    numbers_in,
    rows_with_words,
)
from bitext.outputs.files import DOCS
from bitext.outputs.forms import Log
from bitext.outputs.forms.log import CUT_OFF, OUT_OF_TOKENS
from bitext.outputs.joining import id_columns
from bitext.outputs.opening import OpenSet
from bitext.outputs.parts import Part
from bitext.outputs.roles import Guesser
from bitext.outputs.spans import Span
from bitext.readers.columns import find_column
from bitext.readers.lists import versions_of
from bitext.readers.records import cell_of
from bitext.readers.segments import REFERENCE, SYSTEM
from bitext.readers.table import Table
from bitext.wording import counted, listed

STOP_REASONS = ("finish_reason", "stop_reason", "done_reason")


@dataclass
class Collector:
    """The parts of a test set, as they are read."""

    test_set: OpenSet
    references: list[Part] = field(default_factory=list)
    systems: dict[str, Part] = field(default_factory=dict)
    columns: dict[str, Part] = field(default_factory=dict)
    origins: dict[str, str] = field(default_factory=dict)  # each system's file or column

    def add_references(self, table: Table, path: Path, titles: list[str]) -> None:
        for title in titles:
            self.references += [
                self.test_set.part(table, path, title, cells) for cells in _versions(table, title, path)
            ]

    def add_systems(
        self, system: str, table: Table, path: Path, titles: list[str], missing: Sequence[str] = ()
    ) -> None:
        """A log may hold several, such as one for each of a harness's filters."""
        if missing:
            self.test_set.notes.append(
                f"{path.name} has no output for {counted(len(missing), 'sentence')} "
                f"(id {listed([*missing], 5)}). Each is scored as empty."
            )
        for title in titles:
            name = system if len(titles) == 1 else f"{system} ({title})"
            if name in self.systems:
                raise InputError(
                    f"Two systems are named {name}. Give one another name, as --system NAME=FILE."
                )
            part = self.test_set.part(table, path, title, _versions(table, title, path)[0])
            self.systems[name] = part
            self.origins[name] = title if table is self.test_set.table else str(path)
            if isinstance(table, Log):
                self._add_ratings(table, path, title, name, is_its_log=True)
            elif table is not self.test_set.table:
                self.add_stop_reasons(name, table)
                self._add_own_scores(table, path, name)

    def add_stop_reasons(self, system: str, table: Table) -> None:
        for title in STOP_REASONS:
            rows = (
                row
                for row, cell in enumerate(table.columns.get(title, ()))
                if cell.casefold() in OUT_OF_TOKENS
            )
            self.systems[system].spans.extend(replace(CUT_OFF, row=row) for row in rows)

    def add_column(self, title: str, table: Table, path: Path, column: str, role: Role | None = None) -> None:
        part = self.test_set.part(table, path, column, table.columns[column], is_text=False)
        self.columns[title] = replace(part, role=role)

    def add_named_column(self, title: str, name: str) -> None:
        """The column of that name, or else the file, which may hold scores for several systems."""
        if column := self.test_set.column(name):
            self.add_column(title, self.test_set.table, self.test_set.path, column)
            return
        path = Path(name)
        table, _ = self.test_set.further(path, column=title)
        if isinstance(table, Log) and table.has_scores:
            self._add_scores(title, table, path)
        elif table.form == DOCS:
            for column in table.columns:
                if column == title or column not in self.columns:
                    self.add_column(column, table, path, column)
        else:
            self.add_column(title, table, path, _column_for(title, table, path))

    def find(self, name: str, role: str) -> tuple[Table, Path, list[str], list[str]]:
        """The column of that name, or else the file, with the ids that it lacks."""
        if column := self.test_set.column(name):
            return self.test_set.table, self.test_set.path, [column], []
        table, missing = self.test_set.further(Path(name))
        return table, Path(name), columns_for(role, table, Path(name)), missing

    def _add_ratings(
        self, log: Log, path: Path, title: str, system: str, metric: str = "", is_its_log: bool = False
    ) -> None:
        """The scores and spans that a log gives for its system `title`. `metric` renames its only score."""
        samples = [log.samples.get(title, {}).get(id) for id in log.ids]
        part, sources = self.systems[system], self.test_set.table.columns[self.test_set.source]
        names = {name: None for sample in samples if sample for name in sample.scores}
        for name in names:
            cells = [cell_of(sample.scores.get(name)) if sample else "" for sample in samples]
            if is_its_log and _is_share_of_right(
                name, cells
            ):  # or a run that half failed would seem no worse
                cells = [
                    cell if sample and not sample.failed else "0"
                    for cell, sample in zip(cells, samples, strict=True)
                ]
            role = Role(SCORE, metric if metric and len(names) == 1 else name, system, log.lower_is_better)
            label = f"{name} in {path.name}"
            self.columns[f"{role.metric}:{system}"] = Part(label, cells, log.lines, log.unit, role)
        for row, (sample, output, source) in enumerate(zip(samples, part.cells, sources, strict=False)):
            if sample:
                written = sample.output or ""
                part.spans.extend(
                    _placed(span, row, written, output, source.strip()) for span in sample.spans
                )

    def _add_own_scores(self, table: Table, path: Path, system: str) -> None:
        """The scores in a system's own table."""
        for title, role in column_roles(table.columns, []).items():
            if role.kind == SCORE:
                part = Part(f"{title} in {path.name}", table.columns[title], table.lines, table.unit)
                self.columns[f"{title}:{system}"] = replace(part, role=replace(role, system=system))

    def _add_scores(self, title: str, log: Log, path: Path) -> None:
        """A scorer's file knows each system by its outputs, or by the name of its file."""
        role = column_roles({title: ["0"]}, [*self.systems])[title]
        metric = role.metric or title
        metric = "" if metric == path.name else metric
        for rated in log.samples:
            systems = self._systems_of(log, rated)
            if role.system and (len(log.samples) == 1 or role.system in systems):
                systems = [role.system]
            elif len(log.samples) == len(self.systems) == 1 and rated not in log.systems:
                systems = [*self.systems]
            elif not systems:
                known = (
                    f"outputs that are not those of {listed([*self.systems])}"
                    if rated in log.systems
                    else rated
                )
                raise InputError(
                    f"{path.name} has scores for {known}, and it is unclear which system that is. Give each "
                    f"system's scores in a file of its own, as --column {metric or 'comet'}:SYSTEM=FILE."
                )
            for system in systems:
                self._add_ratings(log, path, rated, system, metric)

    def _systems_of(self, log: Log, rated: str) -> list[str]:
        if rated in log.systems:
            outputs = [cell.strip() for cell in log.columns[rated]]
            same = {
                system: sum(mine == its for mine, its in zip(part.cells, outputs, strict=False))
                for system, part in self.systems.items()
            }
            most = max(same.values())
            if 2 * most > len(outputs):
                return [system for system in same if same[system] == most]
        file = Path(rated)
        for fits in (
            lambda system, origin: Path(origin) == file,
            lambda system, origin: Path(origin).name == file.name,
            lambda system, origin: system in (rated, file.name, *file.name.split(".")),
        ):
            if len(found := [system for system, origin in self.origins.items() if fits(system, origin)]) == 1:
                return found
        return []


def columns_for(role: str, table: Table, path: Path) -> list[str]:
    """The columns of a further file that hold references, or outputs."""
    others = [name for name in table.columns if name not in id_columns(table) and name not in STOP_REASONS]
    if len(table.columns) == 1 or (len(table.texts) == 1 and table.keys):
        return table.texts or list(table.columns)
    if table.texts or isinstance(table, Log):
        titles = table.references if role == REFERENCE else table.systems
    elif len(others) == 1:
        titles = others
    else:
        guesser = Guesser(table, ())
        references = guesser.references(systems_known=role == REFERENCE)
        titles = references if role == REFERENCE else guesser.named_systems() or guesser.systems([])
        if len(titles) > 1:
            titles = [title for title in titles if title != Guesser(table, ()).source()]
    if not titles or (len(titles) > 1 and role == SYSTEM and not isinstance(table, Log)):
        raise _unclear(table, path, f"the {role}")
    return titles


def _column_for(title: str, table: Table, path: Path) -> str:
    """The column that has the name asked for, or the only one besides ids, or the only one of scores."""
    names = list(table.columns)
    others = [name for name in names if name not in id_columns(table)]
    numeric = [name for name in others if _is_numeric(table.columns[name])]
    roles = column_roles({name: table.columns[name] for name in numeric}, [])
    at = find_column(title.partition(":")[0], names)
    for found in (
        [] if at is None else [names[at]],
        names,
        others,
        numeric,
        [name for name in numeric if roles[name].kind != DESCRIPTION],
    ):
        if len(found) == 1:
            return found[0]
    raise _unclear(table, path, title)


def _is_share_of_right(metric: str, cells: list[str]) -> bool:
    """Such as accuracy or F1, where an empty output has 0."""
    numbers = numbers_in(cells)
    return not is_penalty(metric, [numbers]) and all(
        0 <= number <= 1 for number in numbers if number is not None
    )


def _is_numeric(cells: list[str]) -> bool:
    return any(number is not None for number in numbers_in(cells)) and not rows_with_words(cells)


def _unclear(table: Table, path: Path, wanted: str) -> InputError:
    return InputError(
        f"{path.name} is a table ({listed([*table.columns])}), and it is unclear which column is "
        f"{wanted}. Give a file with only that, or give the table as the source and name its columns."
    )


def _versions(table: Table, title: str, path: Path) -> list[list[str]]:
    return versions_of(table, title, table.source or next(iter(table.columns)), path)


def _placed(span: Span, row: int, written: str, output: str, source: str) -> Span:
    """In its row, and inside the text as it is kept."""
    span = span.moved(written, output) if span.side == "output" else span
    size = len(output if span.side == "output" else source)
    return replace(span, row=row, start=min(span.start, size), end=min(span.end, size))
