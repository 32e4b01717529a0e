"""From SOURCE and the names of references, systems and columns to a test set with its outputs."""

import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from types import MappingProxyType

from bitext.downloads import Report, silent
from bitext.errors import InputError
from bitext.marks import join_pieces, segmenter_of
from bitext.named import NAMED_SETS
from bitext.outputs.files import PLAIN, fill_log, read_file
from bitext.outputs.parts import Part, shift_warnings
from bitext.outputs.roles import Guesser
from bitext.outputs.system_outputs import SystemOutputs
from bitext.readers import ReadOptions, fairseq
from bitext.readers.columns import find_column, named_column
from bitext.readers.lists import joined, versions_of
from bitext.readers.segments import REFERENCE, SYSTEM, TEST_SUITE
from bitext.readers.table import Table
from bitext.readers.text import clean, last_filled
from bitext.wording import counted, listed, places

_NONE: Mapping[str, str] = MappingProxyType({})
_COLUMN = "column"


def read_outputs(
    source: str | Path,
    *,
    references: Sequence[str] = (),
    systems: Mapping[str, str] = _NONE,
    columns: Mapping[str, str] = _NONE,
    options: ReadOptions = ReadOptions(),
    verbatim: bool = False,
    allow_shifted: bool = False,
    report: Report = silent,
) -> SystemOutputs:
    """`source` is a text file, a table, WMT's XML, a fairseq log or a data set's name.

    Each reference, system and column is a column of `source`, or a file with a line for each sentence.
    `report` hears what was taken, and warnings, which begin with "Warning:".
    """
    references = [references] if isinstance(references, str | Path) else references
    given = [str(name) for name in (*references, *systems.values(), *columns.values())]
    test_set = _open(source, given, bool(systems), options, report)
    table, path = test_set.table, test_set.path
    source_column, found_references, found_systems = _roles(test_set, references, systems, given, options)

    source_part = test_set.part(table, path, source_column, joined(table, source_column))
    reference_parts = [
        part for name in (*found_references, *references) for part in test_set.parts(str(name), REFERENCE)
    ]
    system_parts = {
        title: test_set.parts(str(name), SYSTEM)[0] for title, name in (found_systems | {**systems}).items()
    }
    used = {
        source_column,
        *table.texts,
        *found_references,
        *found_systems.values(),
        *map(test_set.column, given),
    }
    column_parts = {
        name: test_set.part(table, path, name, cells)
        for name, cells in table.columns.items()
        if name not in used and any(map(str.strip, cells))
    } | {title: test_set.parts(str(name), _COLUMN)[0] for title, name in columns.items()}

    translations = [*reference_parts, *system_parts.values()]
    _even_blank_ends(source_part, [*translations, *column_parts.values()])
    outputs = SystemOutputs.from_parts(
        path.name,
        source_part,
        reference_parts,
        system_parts,
        {name: replace(part, cells=[*map(clean, part.cells)]) for name, part in column_parts.items()},
        verbatim=verbatim,
        allow_shifted=allow_shifted,
    )
    if report is not silent:
        shifts = [f"Warning: {warning}" for warning in shift_warnings(source_part, translations)]
        taken = _taken(outputs, table, source_part, reference_parts)
        for note in (*taken, *table.remarks, *test_set.notes, *shifts):
            report(note)
    return outputs


@dataclass(kw_only=True)
class _TestSet:
    """SOURCE's table, to which further files are matched."""

    table: Table
    path: Path
    options: ReadOptions
    notes: list[str]
    scored: list[int] | None = None  # its rows, if the file has others that are left out
    row_count: int = 0  # with those others

    def column(self, name: str) -> str | None:
        titles = [] if self.table.form == PLAIN else list(self.table.columns)
        for spelling in (name, f"reference {name}"):  # WMT's references go by their translators
            if (at := find_column(spelling, titles)) is not None:
                return titles[at]
        return None

    def parts(self, name: str, role: str) -> list[Part]:
        """The column of that name, or else the file. Either may hold several references."""
        if column := self.column(name):
            table, path, titles = self.table, self.path, [column]
        else:
            path = Path(name)
            table = self._further(path)
            titles = _columns_for(role, table, path)
        if role == _COLUMN:
            return [self.part(table, path, titles[0], table.columns[titles[0]])]
        source = table.source or next(iter(table.columns))
        return [
            self.part(table, path, title, cells)
            for title in titles
            for cells in versions_of(table, title, source, path)
        ]

    def part(self, table: Table, path: Path, title: str, cells: list[str]) -> Part:
        alone = table is not self.table or len(table.columns) == 1
        label = path.name if alone else f"{title} in {path.name}"
        cells = [cell.strip() for cell in cells]
        if mark := segmenter_of(cells):
            cells = [join_pieces(cell, mark) for cell in cells]
            self.notes.append(f"The words of {label} are cut into pieces with {mark}. Joined them.")
        # Scores must equal sacreBLEU's, which takes text as written. But a file saved as NFD matches nothing.
        if all(unicodedata.is_normalized("NFD", cell) for cell in cells):
            composed = [*map(clean, cells)]
            if composed != cells:
                cells = composed
                self.notes.append(f"Joined the accents of {label} to their letters (NFD to NFC).")
        return Part(label, cells, table.lines, table.unit)

    def _further(self, path: Path) -> Table:
        if not path.exists():
            nor = f", and {self.path.name} has no such column. It has {listed([*self.table.columns])}"
            raise InputError(f"There is no file {path}{nor if self.table.form != PLAIN else ''}.")
        table = read_file(path, ReadOptions(header=self.options.header if self.table.form == PLAIN else None))
        if table.form == fairseq.FORM:
            count = len(self.table.lines)
            if self.table.form == PLAIN:
                count = min(count, max(len(table.lines), last_filled(self.table.columns[self.table.source])))
            fill_log(table, self.row_count if count < len(table.lines) <= self.row_count else count, path)
        if self.scored is not None and table.keys:
            kept = set(self.table.keys)
            if kept <= set(table.keys):
                table.keep([row for row, key in enumerate(table.keys) if key in kept])
        elif self.scored is not None and len(table.lines) == self.row_count:
            table.keep(self.scored)
        table.arrange(self.table.keys)
        self.notes += [remark for remark in table.remarks if remark not in self.notes]
        return table


def _open(
    source: str | Path, given: list[str], has_systems: bool, options: ReadOptions, report: Report
) -> _TestSet:
    path = Path(source)
    if isinstance(source, str) and (named := NAMED_SETS.get(source)) and named.outputs:
        table = named.outputs(named.fetch(report))
    elif path.exists():
        names = [name for name in given if not Path(name).exists()]
        titles = tuple(name for name in names if not name.isdecimal())
        table = read_file(path, replace(options, prefer=titles), names, alone=not has_systems)
    else:
        with_outputs = [name for name, named in NAMED_SETS.items() if named.outputs]
        raise InputError(
            f"There is no file named {source}, and no such data set with outputs. "
            f"Those are {', '.join(with_outputs)}."
        )
    test_set = _TestSet(table=table, path=path, options=options, notes=[])
    if table.form == fairseq.FORM:
        fill_log(table, len(table.lines), path)
    if table.keys:
        _leave_out_unscored(test_set)
    return test_set


def _leave_out_unscored(test_set: _TestSet) -> None:
    """As sacreBLEU does, leave out test suites, and what has no reference in a set that has references."""
    table = test_set.table
    rows = range(len(table.lines))
    suites = table.columns.get(TEST_SUITE, [""] * len(rows))
    general = [row for row in rows if not suites[row]] or list(rows)
    references = [table.columns[name] for name in table.references]
    scored = [row for row in general if any(cells[row].strip() for cells in references)] or general
    if len(scored) < len(rows):
        left_out = [table.lines[row] for row in sorted(set(rows) - set(scored))]
        test_set.notes.append(
            f"Left out {counted(len(left_out), 'sentence')} in test suites or with no reference, "
            f"as sacreBLEU does: {places('line', left_out, 3)}."
        )
        test_set.scored, test_set.row_count = scored, len(rows)
        table.keep(scored)
    for names in (table.references, table.systems):
        for name in list(names):
            empty = [line for line, cell in zip(table.lines, table.columns[name], strict=True) if not cell]
            if len(empty) == len(scored) and test_set.scored is not None:
                names.remove(name)
                del table.columns[name]
            elif empty:
                test_set.notes.append(
                    f"{name} has nothing for {counted(len(empty), 'sentence')}: {places('line', empty, 3)}."
                )


def _roles(
    test_set: _TestSet,
    references: Sequence[str],
    systems: Mapping[str, str],
    given: list[str],
    options: ReadOptions,
) -> tuple[str, list[str], dict[str, str]]:
    """The source's column, and the table's references and systems that count without being named."""
    table, path = test_set.table, test_set.path
    titles = list(table.columns)
    if not table.lines:
        raise InputError(f"There are no sentences in {path.name}. Give a file with at least one.")
    source, target = (
        None if flag is None else titles[named_column(flag, titles, path)]
        for flag in (options.source, options.target)
    )
    taken = {source, target, *map(test_set.column, given)}
    if table.texts:
        source = source or table.source or table.texts[0] * (len(table.texts) == 1 and not table.systems)
        # Naming some of a test set's own references or systems chooses them. A file is added to them.
        own_references, own_systems = (
            [name for name in own if name != source] if taken.isdisjoint(own) else []
            for own in (table.references, table.systems)
        )
        if table.form == fairseq.FORM:
            own_references = [] if references else own_references
            found = {} if systems else {path.stem: table.systems[0]}
        else:
            found = {name: name for name in own_systems}
    else:
        guesser = Guesser(table, {name for name in taken if name})
        source = source or guesser.source()
        own_references = [] if references or target else guesser.references(bool(systems))
        named = [column for name in references if (column := test_set.column(str(name)))]
        models = [*filter(None, [target]), *own_references, *named]
        found = {} if systems else {name: name for name in guesser.systems(models)}
    if not source:
        raise InputError(
            f"{path.name} has no column that looks like the sources: it has {listed(titles)}. "
            "Name it with --source, or give the file of sources first."
        )
    if not found and not systems:
        for name in given:
            test_set.parts(name, _COLUMN)  # a mistyped name is the likelier cause
        what = (
            "only sources" if table.form == PLAIN else f"no column that looks like outputs ({listed(titles)})"
        )
        raise InputError(
            f"{path.name} has {what}. Give each system as --system NAME=FILE, and each reference as "
            "--ref FILE. In a table, a column's name or number stands for the file."
        )
    return source, [*filter(None, [target]), *own_references], found


def _columns_for(role: str, table: Table, path: Path) -> list[str]:
    """The columns that a further file was given for."""
    if len(table.columns) == 1 or (len(table.texts) == 1 and table.keys and role != _COLUMN):
        return table.texts or list(table.columns)
    if table.texts:
        titles = {REFERENCE: table.references, SYSTEM: table.systems}.get(role, [])
    else:
        guesser = Guesser(table, ())
        references = guesser.references(systems_known=role == REFERENCE)
        titles = {REFERENCE: references, SYSTEM: guesser.systems([])}.get(role, [])
    if not titles or (len(titles) > 1 and role != REFERENCE):
        raise InputError(
            f"{path.name} is a table ({listed([*table.columns])}), and it is unclear which column is the "
            f"{role}. Give a file with only that, or give the table as the source and name its columns."
        )
    return titles


def _even_blank_ends(source: Part, others: list[Part]) -> None:
    """Blank lines after the last sentence shift nothing, so files need not agree on them."""
    parts = [source, *others]
    count = max(last_filled(part.cells) for part in parts)
    if count > len(source.cells):  # unequal all the same, and the message should count whole files
        return
    for part in parts:
        del part.cells[count:]


def _taken(outputs: SystemOutputs, table: Table, source: Part, references: list[Part]) -> list[str]:
    labels = [*dict.fromkeys(part.label for part in references)]
    kept = f" Also kept: {', '.join(outputs.columns)}." if outputs.columns else ""
    notes = [
        f"Read {counted(len(outputs), 'sentence')} from {source.label} ({table.form}).",
        f"References: {', '.join(labels) or 'none'}. Systems: {', '.join(outputs.systems)}.{kept}",
    ]
    if blank := [line for line, cell in zip(source.lines, source.cells, strict=False) if not cell]:
        notes.append(f"Kept {counted(len(blank), 'row')} with no source: {places(source.unit, blank)}.")
    return notes
