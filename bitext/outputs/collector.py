"""References, systems and columns, each from a column of the first file or from a file of its own."""

import unicodedata
from dataclasses import dataclass, field, replace
from pathlib import Path

from bitext.errors import InputError
from bitext.marks import join_pieces, segmenter_of
from bitext.outputs.columns import SCORE, Role, column_roles, is_penalty, numbers_in
from bitext.outputs.files import DOCS, TableFile
from bitext.outputs.first_file import FirstFile
from bitext.outputs.forms.log import OUT_OF_TOKENS, STOP_REASONS, Log
from bitext.outputs.guessing import column_for, columns_for
from bitext.outputs.naming import system_names
from bitext.outputs.parts import Part
from bitext.outputs.spans import CUT_OFF, Span
from bitext.readers import limits
from bitext.readers.lists import versions_of
from bitext.readers.reading import DATA_SET
from bitext.readers.records import cell_of
from bitext.readers.segments import SYSTEM
from bitext.readers.table import Table
from bitext.readers.text import clean
from bitext.wording import counted, listed


@dataclass
class Collector:
    """The parts of a test set, as they are read."""

    first: FirstFile
    verbatim: bool
    references: list[Part] = field(default_factory=list)
    systems: dict[str, Part] = field(default_factory=dict)
    columns: dict[str, Part] = field(default_factory=dict)
    origins: dict[str, str] = field(default_factory=dict)  # each system's file or column
    characters: int = 0  # of text, so far

    def find(self, name: str, role: str) -> tuple[TableFile, list[str]]:
        """The first file's column of that name, or else the file of that name and its columns for `role`."""
        if column := self.first.column(name):
            return self.first, [column]
        file = self.first.read_beside(Path(name))
        return file, columns_for(role, file)

    def text_part(self, file: TableFile, title: str, cells: list[str]) -> Part:
        self.characters += sum(map(len, cells))
        limits.check_text(self.characters)
        part = self._part(file, title, [cell.strip() for cell in cells])
        return part if self.verbatim else replace(part, cells=self._as_words(part.cells, part.label))

    def add_references(self, file: TableFile, titles: list[str]) -> None:
        for title in titles:
            self.references += [self.text_part(file, title, cells) for cells in _versions(file, title)]

    def add_unnamed_systems(self, titles: list[str], logs: list[Path]) -> None:
        """Those in the first file's columns `titles`, and in other logs. Each goes by its column or file."""
        first = self.first
        found = [(file, columns_for(SYSTEM, file)) for file in map(first.read_beside, logs)]
        if titles and logs and first.table.form != DATA_SET and not first.table.keys:
            found.insert(0, (first, titles))
        else:
            for title in titles:
                self.add_systems(first.model if first.model and len(titles) == 1 else title, first, [title])
        names = system_names([file.path for file, _ in found], [file.model for file, _ in found])
        for name, (file, columns) in zip(names, found, strict=True):
            self.add_systems(name, file, columns)

    def add_systems(self, system: str, file: TableFile, titles: list[str]) -> None:
        """A log may hold several, such as one for each of a harness's filters."""
        if file.missing:
            self.first.notes.append(
                f"{file.path.name} has no output for {counted(len(file.missing), 'sentence')} "
                f"(id {listed([*file.missing], 5)}). Each is scored as empty."
            )
        for title in titles:
            name = system if len(titles) == 1 else f"{system} ({title})"
            if name in self.systems:
                raise InputError(
                    f"Two systems are named {name}. Give one another name, as --system NAME=FILE."
                )
            self.systems[name] = self.text_part(file, title, _versions(file, title)[0])
            self.origins[name] = title if file is self.first else str(file.path)
            if isinstance(file.table, Log):
                self._add_ratings(file.table, file.path, title, name, is_its_log=True)
            elif file is not self.first:
                self.add_stop_reasons(name, file.table)
                self._add_own_scores(file, name)

    def add_stop_reasons(self, system: str, table: Table) -> None:
        for title in STOP_REASONS:
            for row, cell in enumerate(table.columns.get(title, ())):
                if cell.casefold() in OUT_OF_TOKENS:
                    self.systems[system].spans.append(replace(CUT_OFF, row=row))

    def add_column(self, title: str, file: TableFile, column: str, role: Role | None = None) -> None:
        part = self._part(file, column, [*map(clean, file.table.columns[column])])
        self.columns[title] = replace(part, role=role)

    def add_named_column(self, title: str, name: str) -> None:
        """The column of that name, or else the file, which may hold scores for several systems."""
        if column := self.first.column(name):
            self.add_column(title, self.first, column)
            return
        file = self.first.read_beside(Path(name), column=title)
        if isinstance(file.table, Log) and file.table.has_scores:
            self._add_scores(title, file.table, file.path)
        elif file.table.form == DOCS:
            for column in file.table.columns:
                if column == title or column not in self.columns:
                    self.add_column(column, file, column)
        else:
            self.add_column(title, file, column_for(title, file))

    def columns_with_roles(self, has_logs: bool) -> dict[str, Part]:
        """A score may be named after a system's column, although the user gave the system another name."""
        own_columns = self.first.table.columns
        undecided = {title: part.cells for title, part in self.columns.items() if not part.role}
        titles = {system: origin for system, origin in self.origins.items() if origin in own_columns}
        roles = column_roles(undecided, [*self.systems], titles)
        renamed = {origin: system for system, origin in titles.items() if origin not in self.systems}
        decided = {}
        for title, part in self.columns.items():
            role = part.role or roles[title]
            is_own = has_logs and len(titles) == 1 and title in own_columns
            if is_own and role.kind == SCORE and not role.system:  # each file holds its own system's scores
                role = replace(role, system=next(iter(titles)))
            decided[title] = replace(part, role=replace(role, system=renamed.get(role.system, role.system)))
        return decided

    def _part(self, file: TableFile, title: str, cells: list[str]) -> Part:
        table = file.table
        alone = len(table.columns) == 1 or (file is not self.first and len(table.systems) < 2)
        if isinstance(table, Log) and title in table.notes:
            self.first.notes.append(table.notes.pop(title))
        label = file.path.name if alone else f"{title} in {file.path.name}"
        return Part(label, cells, table.lines, table.unit)

    def _as_words(self, cells: list[str], label: str) -> list[str]:
        if mark := segmenter_of(cells):
            cells = [join_pieces(cell, mark) for cell in cells]
            self.first.notes.append(f"The words of {label} are cut into pieces with {mark}. Joined them.")
        # Scores must equal sacreBLEU's, which takes text as written. But a file saved as NFD matches nothing.
        if all(unicodedata.is_normalized("NFD", cell) for cell in cells):
            composed = [*map(clean, cells)]
            if composed != cells:
                cells = composed
                self.first.notes.append(f"Joined the accents of {label} to their letters (NFD to NFC).")
        return cells

    def _add_ratings(
        self, log: Log, path: Path, title: str, system: str, metric: str = "", is_its_log: bool = False
    ) -> None:
        """The scores and spans that a log gives for its system `title`. `metric` renames its only score."""
        samples = [log.samples.get(title, {}).get(id) for id in log.ids]
        part, sources = self.systems[system], self.first.table.columns[self.first.source]
        names = {name: None for sample in samples if sample for name in sample.scores}
        for name in names:
            cells = [cell_of(sample.scores.get(name)) if sample else "" for sample in samples]
            # A failed request counts as wrong. Otherwise a run that half failed would seem no worse.
            if is_its_log and _is_accuracy(name, cells):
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

    def _add_own_scores(self, file: TableFile, system: str) -> None:
        """The scores in a system's own table."""
        table = file.table
        for title, role in column_roles(table.columns, []).items():
            if role.kind == SCORE:
                part = Part(f"{title} in {file.path.name}", table.columns[title], table.lines, table.unit)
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


def _is_accuracy(metric: str, cells: list[str]) -> bool:
    """Or a score like it, such as F1: from 0 to 1, where an empty output has 0."""
    numbers = numbers_in(cells)
    in_range = all(0 <= number <= 1 for number in numbers if number is not None)
    return in_range and not is_penalty(metric, [numbers])


def _versions(file: TableFile, title: str) -> list[list[str]]:
    return versions_of(file.table, title, file.table.source or next(iter(file.table.columns)), file.path)


def _placed(span: Span, row: int, written: str, output: str, source: str) -> Span:
    """In its row, and inside the text as it is kept."""
    span = span.moved(written, output) if span.side == "output" else span
    size = len(output if span.side == "output" else source)
    return replace(span, row=row, start=min(span.start, size), end=min(span.end, size))
