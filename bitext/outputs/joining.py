"""Which row of a further file belongs to which row of the test set: by id, by source, or else in order."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

from bitext.errors import InputError
from bitext.outputs.columns import document_column
from bitext.outputs.forms import Log
from bitext.readers.table import Table, column_names
from bitext.wording import counted, listed

_ID = re.compile(r"(custom|sample|example|item|instance|question|q|seg|segment|sent|sentence|row|u|uu|gu)?id")
_LOCAL_IDS = ("idx", "index", "key", "docid")  # these count only beside a column of the same name
_COMPARED = 200  # rows that show whether two files are of one test set
_NUMBERED = re.compile(r"(\D*)(\d{1,9})")
# Of the test set's ids. A file that lacks more is a shard, was cut short, or is of another test set.
_MOST_MISSING_ROWS, _MOST_MISSING_IDS = 0.2, 0.5

Keys = tuple[list[str], list[str]]  # of the test set's rows, and of the other file's


@dataclass(frozen=True)
class JoinSide:
    """A file's table, and the sentences by which its rows can be known."""

    table: Table
    path: Path
    sources: Sequence[str] = ()  # empty if it has none
    references: Sequence[str] = ()

    @cached_property
    def ids(self) -> dict[str, list[str]]:
        """By a plain form of the column's name."""
        columns = {_plain(name): self.table.columns[name] for name in id_columns(self.table)}
        if isinstance(self.table, Log) and self.id_kind != "position":
            columns["id" if self.id_kind == "name" else "docid"] = self.table.ids
        # pandas writes 7 as 7.0 in a column with a gap.
        return {name: [cell.strip().removesuffix(".0") for cell in cells] for name, cells in columns.items()}

    @cached_property
    def documents(self) -> list[str]:
        return self.table.columns.get(document_column(self.table.columns) or "", [])

    @property
    def id_kind(self) -> str:
        return self.table.id_kind if isinstance(self.table, Log) else ""


def id_columns(table: Table) -> list[str]:
    filled = (name for name, cells in table.columns.items() if name not in table.texts and any(cells))
    return [*filter(is_id_name, filled)]


def is_id_name(name: str) -> bool:
    return bool(_ID.fullmatch(_plain(name))) or _plain(name) in _LOCAL_IDS


def with_leading_ids(table: Table, test_set: JoinSide) -> Table:
    """A file with no header may have one of the test set's ids and a tab before each entry."""
    if not test_set.ids or (len(table.columns) != 1 and [*table.columns] != column_names(["", ""])):
        return table
    rows = ["\t".join(cells).partition("\t") for cells in zip(*table.columns.values(), strict=True)]
    for name, ids in test_set.ids.items():
        if 2 * len({id.strip() for id, tab, _ in rows if tab}.intersection(ids)) > len(rows):
            columns = {name: [id for id, _, _ in rows], "text": [text for _, _, text in rows]}
            return Table(form="TSV", columns=columns, lines=table.lines)
    return table


def join(
    test_set: JoinSide, other: JoinSide, row_numbers: list[int], in_order: bool = False, partial: bool = False
) -> list[str]:
    """Put the other table in the test set's order, and give the ids that it lacks.

    With `in_order`, the user says that the lines match where no ids do. A `partial` file may lack any ids.
    """
    keys = _shared_ids(test_set, other)
    if keys and in_order and set(keys[0]).isdisjoint(keys[1]):
        keys = None
    keys = keys or _sources(test_set, other) or _row_numbers(other, row_numbers, in_order)
    missing: list[str] = []
    rows = None
    if keys and keys[0] != keys[1]:
        rows, missing = _match(test_set, other, keys, partial)
        other.table.keep(rows)
    if not in_order:
        _refuse_another_test_set(test_set, other, rows)
    return missing


def _shared_ids(test_set: JoinSide, other: JoinSide) -> Keys | None:
    if test_set.id_kind == other.id_kind and other.id_kind in ("row", "name"):
        name = "docid" if other.id_kind == "row" else "id"
        return test_set.ids[name], other.ids[name]
    found = []
    for name, ours in test_set.ids.items():
        for other_name, theirs in other.ids.items():
            mine, its = set(ours) - {""}, set(theirs) - {""}
            if "docid" in (name, other_name) and len(mine) + len(its) < len(ours) + len(theirs):
                continue  # these are documents
            if name == other_name or {name, other_name}.isdisjoint(_LOCAL_IDS):
                found.append((len(mine & its), name == other_name, ours, theirs))
    if not found:
        return None
    *_, ours, theirs = max(found, key=lambda each: each[:2])
    if _repeats(ours) and test_set.documents and other.documents:  # each document counts its own segments
        return _with_document(test_set.documents, ours), _with_document(other.documents, theirs)
    return ours, theirs


def _sources(test_set: JoinSide, other: JoinSide) -> Keys | None:
    """The same sources in another order."""
    ours, theirs = ([source.strip() for source in side.sources] for side in (test_set, other))
    if not ours or Counter(ours) != Counter(theirs):
        return None
    return _with_occurrence(ours), _with_occurrence(theirs)


def _row_numbers(other: JoinSide, row_numbers: list[int], in_order: bool) -> Keys | None:
    """For a file with ids, where the test set has none."""
    ours, count = [*map(str, row_numbers)], len(row_numbers)
    if other.id_kind == "row":
        return ours, other.ids["docid"]
    if other.id_kind == "name":
        if numbers := _from_zero(other.ids["id"], count):
            return ours, [*map(str, numbers)]
        disordered = other.ids["id"]
    else:
        disordered = next((ids for ids in other.ids.values() if _is_shuffled(ids, count)), [])
    if disordered and not in_order:
        raise InputError(
            f"{other.path.name} names its rows by id ({listed(disordered, 3)}), but the sources have no such "
            "ids. Give the sources as a table with a column `id`. If the two files are in the same order, "
            "add --allow-shifted."
        )
    return None


def _from_zero(ids: list[str], count: int) -> list[int] | None:
    """The rows that ids such as request-1 stand for, if it is clear whether they count from 0 or from 1."""
    matches = [match for id in ids if (match := _NUMBERED.fullmatch(id))]
    if len(matches) < len(ids) or len({match[1] for match in matches}) != 1:
        return None
    numbers = [int(match[2]) for match in matches]
    firsts = [first for first in (0, 1) if first <= min(numbers) and max(numbers) < first + count]
    return [number - firsts[0] for number in numbers] if len(firsts) == 1 else None


def _is_shuffled(ids: list[str], count: int) -> bool:
    numbers = _from_zero(ids, count) or []
    return len(set(numbers)) == len(numbers) == count and numbers != sorted(numbers)


def _match(
    test_set: JoinSide, other: JoinSide, keys: Keys, partial: bool
) -> tuple[list[int | None], list[str]]:
    """The other file's row for each of the test set's, and the ids that it lacks."""
    ours, theirs = keys
    for side, ids in ((test_set, ours), (other, theirs)):
        if repeats := _repeats(ids):
            raise InputError(
                f"Ids repeat in {side.path.name} ({listed(repeats, 5)}), so it is unclear which output "
                "belongs to which source. Give each row its own id."
            )
        _refuse_rows_without_id(side, ids)
    row_of, known = {id: row for row, id in enumerate(theirs) if id}, set(ours) - {""}
    missing = [id for id in ours if id and id not in row_of]
    extra = [id for id in row_of if id not in known]
    most = _MOST_MISSING_ROWS if other.id_kind == "row" else _MOST_MISSING_IDS
    too_few = len(missing) == len(known) or len(missing) > max(2, most * len(known))
    name, sources = other.path.name, test_set.path.name
    if extra and (too_few or _off_by_one(missing, extra, known)):
        raise InputError(
            f"The ids of {name} ({listed(extra, 3)}) do not match those of {sources} "
            f"({listed(missing, 3)}). Give both files the same ids."
        )
    if extra and other.id_kind == "row" and test_set.id_kind != "row":
        raise InputError(
            f"{name} has ids up to {max(map(int, extra))}, but there are {len(ours)} sources, "
            "counted from 0. Give the log of this test set."
        )
    if too_few and not partial:
        raise InputError(
            f"{name} has outputs for {len(known) - len(missing)} of the {len(known)} sources, and none at id "
            f"{listed(missing, 10)}. Give the whole file, or join the files of all its shards."
        )
    if extra:
        other.table.remarks.append(
            f"Left out {counted(len(extra), 'row')} of {name} that {sources} does not have "
            f"(id {listed(extra, 5)})."
        )
    return [row_of.get(id) for id in ours], missing


def _refuse_rows_without_id(side: JoinSide, ids: list[str]) -> None:
    table = side.table
    for row in range(min(len(ids), len(table.lines))):
        if not ids[row] and any(cells[row].strip() for cells in table.columns.values()):
            raise InputError(
                f"{side.path.name}, {table.unit} {table.lines[row]}: there is no id. Give each row one."
            )


def _off_by_one(missing: list[str], extra: list[str], known: set[str]) -> bool:
    """Whether one file counts from 0 and the other from 1."""
    ends = {int(match[2]) for id in (*missing, *extra) if (match := _NUMBERED.fullmatch(id))}
    return ends >= {0, len(known)} and bool(missing)


def _refuse_another_test_set(test_set: JoinSide, other: JoinSide, rows: Sequence[int | None] | None) -> None:
    """Logs of any two tasks have the same ids. A new prompt may change sources, but not references."""
    if not (test_set.sources and other.sources):
        return
    sides = [(test_set.sources, other.sources)]
    if test_set.references and other.references:
        sides.append((test_set.references, other.references))
    elif not test_set.id_kind or test_set.table.form != other.table.form:
        return
    for ours, theirs in sides:
        matched = zip(ours, range(len(theirs)) if rows is None else rows, strict=False)
        sample = islice(matched, 0, None, len(ours) // _COMPARED + 1)
        pairs = [(text, theirs[row]) for text, row in sample if row is not None]
        different = [(one, two) for one, two in pairs if not _alike(one, two)]
        if 2 * len(different) <= len(pairs) or (rows is None and len(ours) != len(theirs)):
            return
    one, two = different[0]
    raise InputError(
        f"{other.path.name} and {test_set.path.name} are not of the same test set: one has "
        f"“{two[:50]}” where the other has “{one[:50]}”. Inspect each test set by itself, "
        "or put the rows in the same order."
    )


def _alike(one: str, two: str) -> bool:
    """Either may be tokenised, or stand in a prompt or a list."""
    shorter, longer = sorted((re.sub(r"[\W_]", "", text.casefold()) for text in (one, two)), key=len)
    return shorter in longer


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.rpartition(".")[2].casefold())


def _repeats(ids: list[str]) -> list[str]:
    return [id for id, count in Counter(ids).items() if id and count > 1]


def _with_document(documents: list[str], ids: list[str]) -> list[str]:
    return [f"{document.strip()} {id}".strip() for document, id in zip(documents, ids, strict=True)]


def _with_occurrence(texts: list[str]) -> list[str]:
    """Each text with the number of times it has come so far, which makes it unique."""
    seen: Counter[str] = Counter()
    keys = []
    for text in texts:
        seen[text] += 1
        keys.append(f"{text} {seen[text]}")
    return keys
