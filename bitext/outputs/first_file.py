"""The first file of a test set, and other files in the order of its rows."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from bitext.downloads import Report
from bitext.errors import InputError
from bitext.outputs.files import PLAIN, TableFile, read_file
from bitext.outputs.forms import Log, fairseq
from bitext.outputs.guessing import Guesser
from bitext.outputs.joining import JoinSide, join, with_leading_ids
from bitext.readers import ReadOptions
from bitext.readers.columns import find_column
from bitext.readers.segments import TEST_SUITE
from bitext.readers.table import Table
from bitext.readers.text import last_filled
from bitext.wording import counted, listed, places


@dataclass(eq=False, kw_only=True)
class FirstFile(TableFile):
    """The file with the sources. Other files are matched to its rows."""

    options: ReadOptions
    # Its columns of sources and of the first references, once they are chosen.
    source: str = ""
    reference: str = ""
    notes: list[str] = field(default_factory=list)  # what changes a score, so that a report must say it
    scored: list[int] | None = None  # its rows, if the file has others that are left out
    row_count: int = 0  # with those others

    @classmethod
    def of(
        cls, source: str | Path, given: list[str], alone: bool, options: ReadOptions, report: Report
    ) -> Self:
        """`given` are the columns and files that the user named. A file that is `alone` holds the outputs."""
        from bitext.named import NAMED_SETS  # which reads its own files with this package

        path = Path(source)
        if isinstance(source, str) and (named := NAMED_SETS.get(source)) and named.outputs:
            table = named.outputs(named.fetch(report))
        elif path.exists():
            names = [name for name in given if not Path(name).exists()]
            titles = tuple(name for name in names if not name.isdecimal())
            table = read_file(path, replace(options, prefer=titles), expect_table=alone or bool(names))
        else:
            with_outputs = [name for name, named in NAMED_SETS.items() if named.outputs]
            raise InputError(
                f"There is no file named {source}, and no such data set with outputs. "
                f"Those are {', '.join(with_outputs)}."
            )
        if not table.lines:
            raise InputError(f"There are no sentences in {path.name}. Give a file with at least one.")
        opened = cls(table=table, path=path, options=options)
        if isinstance(table, Log) and table.id_kind == "row":
            opened._number_rows(table)
        if table.keys:
            opened._leave_out_unscored()
        return opened

    def column(self, name: str) -> str | None:
        titles = [] if self.table.form == PLAIN else list(self.table.columns)
        for spelling in (name, f"reference {name}"):  # WMT's references go by their translators
            if (at := find_column(spelling, titles)) is not None:
                return titles[at]
        return None

    def read_beside(self, path: Path, column: str = "") -> TableFile:
        """Another file, with a row for each of this one's. `column` is as in `read_file`."""
        if not path.exists():
            nor = f", and {self.path.name} has no such column. It has {listed([*self.table.columns])}"
            raise InputError(f"There is no file {path}{nor if self.table.form != PLAIN else ''}.")
        options = ReadOptions(header=self.options.header if self.table.form == PLAIN else None)
        table, missing = with_leading_ids(read_file(path, options, column=column), self._side), []
        if table.keys:
            kept = set(self.table.keys)
            if self.scored is not None and kept <= set(table.keys):
                table.keep([row for row, key in enumerate(table.keys) if key in kept])
            table.arrange(self.table.keys)
        elif table.form != PLAIN and table.lines:
            other, in_order = _guessed_side(table, path), self.options.allow_shifted
            missing = join(self._side, other, self._row_numbers(table), in_order, partial=bool(column))
        if self.scored is not None and not table.keys and len(table.lines) == self.row_count:
            table.keep(self.scored)
        self.notes += [remark for remark in table.remarks if remark not in self.notes]
        return TableFile(table, path, missing)

    @cached_property
    def _side(self) -> JoinSide:
        columns = self.table.columns
        return JoinSide(self.table, self.path, columns[self.source], columns.get(self.reference, ()))

    def _row_numbers(self, other: Table) -> list[int]:
        """What a file with numbered outputs would call this test set's rows."""
        count = len(self.table.lines)
        ids = other.ids if isinstance(other, Log) and other.id_kind == "row" else ()
        reach = max(map(int, ids), default=-1) + 1
        if self.table.form == PLAIN:
            count = min(count, max(reach, last_filled(self.table.columns[self.source])))
        return list(range(self.row_count if count < reach <= self.row_count else count))

    def _number_rows(self, log: Log) -> None:
        """Put a log in the order of its ids. fairseq skips an input that is too long, and leaves a gap."""
        if log.form != fairseq.FORM:
            log.keep(sorted(range(len(log.ids)), key=lambda row: int(log.ids[row])))
            return
        rows = list(range(int(log.ids[-1]) + 1))
        if missing := join(JoinSide(Table(form=PLAIN), self.path), JoinSide(log, self.path), rows):
            self.notes.append(
                f"{self.path.name} has nothing for {counted(len(missing), 'sentence')} "
                f"(id {listed(missing, 5)})."
            )
        log.ids, log.lines = [*map(str, rows)], rows

    def _leave_out_unscored(self) -> None:
        """As sacreBLEU does, leave out test suites, and rows with no reference where others have one."""
        table = self.table
        rows = range(len(table.lines))
        suites = table.columns.get(TEST_SUITE, [""] * len(rows))
        general = [row for row in rows if not suites[row]] or list(rows)
        references = [table.columns[name] for name in table.references]
        scored = [row for row in general if any(cells[row].strip() for cells in references)] or general
        if len(scored) < len(rows):
            left_out = [table.lines[row] for row in sorted(set(rows) - set(scored))]
            self.notes.append(
                f"Left out {counted(len(left_out), 'sentence')} in test suites or with no reference, "
                f"as sacreBLEU does: {places('line', left_out, 3)}."
            )
            self.scored, self.row_count = scored, len(rows)
            table.keep(scored)
        for names in (table.references, table.systems):
            for name in list(names):
                empty = [
                    line for line, cell in zip(table.lines, table.columns[name], strict=True) if not cell
                ]
                if len(empty) == len(scored) and self.scored is not None:
                    names.remove(name)
                    del table.columns[name]
                elif empty:
                    self.notes.append(
                        f"{name} has nothing for {counted(len(empty), 'sentence')}: "
                        f"{places('line', empty, 3)}."
                    )


def _guessed_side(table: Table, path: Path) -> JoinSide:
    source, references = table.source, table.references
    if not table.texts and len(table.columns) > 1:
        guesser = Guesser(table)
        source, references = guesser.source() or "", guesser.references(systems_known=False)
    return JoinSide(table, path, *(table.columns.get(title, ()) for title in (source, *references[:1])))
