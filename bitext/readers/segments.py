"""A test set's numbered segments as a table: a row for each sentence, a column for each version of it."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from bitext.errors import InputError
from bitext.readers import limits
from bitext.readers.table import Key, Table, column_names

SOURCE, REFERENCE, SYSTEM = "source", "reference", "system"
TEST_SUITE = "test suite"


class Segment(NamedTuple):
    role: str
    name: str  # of the translator or the system
    key: Key
    text: str
    line: int
    about: dict[str, str]  # its document, domain and the like


def gather(segments: Iterable[Segment], table: Table, path: Path) -> Table:
    """Versions meet by document and id, so one that lacks a segment has an empty cell and shifts nothing."""
    versions: dict[tuple[str, str], dict[Key, str]] = {}
    rows: dict[Key, Segment] = {}
    for segment in segments:
        versions.setdefault((segment.role, segment.name), {})[segment.key] = segment.text
        if segment.role == SOURCE or segment.key not in rows:
            rows[segment.key] = segment
        if len(rows) > limits.MAX_ROWS:
            raise limits.too_many_rows(path)
        if len(versions) > limits.MAX_COLUMNS:
            raise limits.too_many_columns(path)
    if (SOURCE, "") in versions:
        _refuse_orphans(rows.values(), path)
        rows = {key: rows[key] for key in versions[SOURCE, ""]}
    table.keys, table.lines = list(rows), [segment.line for segment in rows.values()]

    about = _about(list(rows.values()))
    order = sorted(versions, key=lambda version: (SOURCE, REFERENCE, SYSTEM).index(version[0]))
    titles = [name or role if role == SYSTEM else f"{role} {name}" for role, name in order]
    for title, version in zip(column_names([*about, *titles])[len(about) :], order, strict=True):
        table.columns[title] = [versions[version].get(key, "") for key in rows]
        if version[0] == SOURCE:
            table.source = title
        else:
            (table.references if version[0] == REFERENCE else table.systems).append(title)
    table.columns |= about
    return table


def _refuse_orphans(rows: Iterable[Segment], path: Path) -> None:
    for segment in rows:
        if segment.role != SOURCE and segment.text.strip():
            document, number, _ = segment.key
            raise InputError(
                f"{path.name}, line {segment.line}: the source of document {document} has no segment "
                f"{number}. Give each translated segment the id of its source."
            )


def _about(rows: list[Segment]) -> dict[str, list[str]]:
    columns = {name: [row.about.get(name, "") for row in rows] for name in (rows[0].about if rows else ())}
    # A language or a collection that all documents share tells nothing.
    return {
        name: cells
        for name, cells in columns.items()
        if len(set(cells)) > 1 or (cells[0] and name in ("document", "domain", TEST_SUITE))
    }
