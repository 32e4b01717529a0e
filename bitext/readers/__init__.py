"""Read a user's parallel text, and account for every row of it."""

from collections.abc import Sequence
from itertools import count
from pathlib import Path

from bitext.corpus import Corpus
from bitext.errors import InputError
from bitext.readers import limits
from bitext.readers.aligned import read_aligned
from bitext.readers.archive import files_in
from bitext.readers.chats import join_instructions, unfold_chats
from bitext.readers.columns import choose_sides, further_references
from bitext.readers.forms import table_of_text, table_or_text
from bitext.readers.lists import joined, versions_of
from bitext.readers.reading import Reading, ReadOptions, Skipped
from bitext.readers.table import Table
from bitext.readers.text import clean, read_bytes
from bitext.wording import listed

__all__ = ["ReadOptions", "Reading", "read_corpus"]


def read_corpus(paths: Sequence[Path], options: ReadOptions = ReadOptions()) -> Reading:
    """Pairs from one file in any of the forms that docs/own-data.md lists, or from a file for each side."""
    if len(paths) not in (1, 2):
        raise InputError(f"Give one file of pairs, or two line-aligned files, not {len(paths)} files.")
    paths, table = _table(paths, options)
    if not table.lines:
        raise InputError(f"{paths[0].name} has no rows of data. Give a file with at least one pair.")
    if len(paths) == 1:
        unfold_chats(table)
        join_instructions(table, options)
    if len(table.columns) < 2:
        raise InputError(
            f"{paths[0].name} has no two columns. Give a table with a source and a target in each "
            f"{table.unit}, or two line-aligned files."
        )
    source, target = choose_sides(table, paths[0], options)
    others = further_references(table, source, target) if options.target is None else []
    return _pairs(table, paths, source, [target, *others])


def _table(given: Sequence[Path], options: ReadOptions) -> tuple[list[Path], Table]:
    paths, files = [], []
    for path in given:
        for name, content in files_in(read_bytes(path), path):
            paths.append(name)
            files.append(table_or_text(content, name, options))
    del content
    if len(files) > 2:
        raise InputError(
            f"{' and '.join(path.name for path in given)} hold {len(files)} files. Give a zip alone."
        )
    if len(files) == 2:
        return paths, read_aligned(paths, files, options)
    return paths, table_of_text(files[0], paths[0], options) if isinstance(files[0], str) else files[0]


def _references(table: Table, path: Path, source: str, titles: list[str]) -> list[list[str]]:
    """Each row's references come first and once, so a row has a target if it has any."""
    versions = [cells for title in titles for cells in versions_of(table, title, source, path)]
    for cells in versions:
        limits.check_lengths(cells, path.name, table.unit, table.lines)
    versions = [[*map(clean, cells)] for cells in versions]
    if len(versions) == 1:
        return versions
    # A list beside the target, as in GEM's sets, repeats it.
    repeats = len(versions) > len(titles) > 1 or not table.listed.isdisjoint(titles[1:])
    rows = [[*filter(None, dict.fromkeys(row) if repeats else row)] for row in zip(*versions, strict=True)]
    return [[row[at] if at < len(row) else "" for row in rows] for at in range(max(1, *map(len, rows)))]


def _pairs(table: Table, paths: Sequence[Path], source: str, references: list[str]) -> Reading:
    files, titles, target = [path.name for path in paths], list(table.columns), references[0]
    sources = joined(table, source)
    limits.check_lengths(sources, files[0], table.unit, table.lines)
    sources = [*map(clean, sources)]
    targets, *others = _references(table, paths[-1], source, references)
    for name in (source, *references):
        del table.columns[name]
    cells = {name: [*map(clean, table.columns.pop(name))] for name in list(table.columns)}
    if others:
        table.remarks.append(
            f"Up to {len(others) + 1} references a pair, from {listed(references)}. All are scored."
        )
        free = (name for number in count(2) if (name := f"reference {number}") not in cells)
        cells = dict(zip(free, others, strict=False)) | cells
    rows: list[int] = []
    skipped = list(table.preamble)
    for row, (line, has_source, has_target) in enumerate(zip(table.lines, sources, targets, strict=True)):
        if has_source and has_target:
            rows.append(row)
        else:
            lack = "no target" if has_source else "no source" if has_target else Skipped.EMPTY
            skipped.append(Skipped(line, table.faults.get(line, lack)))
    further = {name: column for name, column in cells.items() if any(column)}
    reading = Reading(
        corpus=Corpus(sources, targets, further).take(rows),
        files=files,
        form=table.form,
        rows=rows,
        row_count=len(table.lines),
        lines=[table.lines[row] for row in rows],
        source_column=source,
        target_column=target,
        titles=titles,
        unit=table.unit,
        skipped=skipped,
        remarks=table.remarks,
    )
    if not rows:
        raise InputError(
            f"No {table.unit} of {' and '.join(files)} has both a source ({source}) and a target ({target}). "
            f"{' '.join(reading.skipped_notes())} Fill them in, or choose others with --source and --target."
        )
    return reading
