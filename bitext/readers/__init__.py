"""Read a user's parallel text, and account for every row of it."""

from collections.abc import Sequence
from pathlib import Path

from bitext.corpus import Corpus
from bitext.errors import InputError
from bitext.readers import limits
from bitext.readers.aligned import read_aligned
from bitext.readers.columns import choose_sides
from bitext.readers.forms import read_table
from bitext.readers.reading import Reading, ReadOptions, Skipped
from bitext.readers.table import Table
from bitext.readers.text import clean

__all__ = ["ReadOptions", "Reading", "read_corpus"]


def read_corpus(paths: Sequence[Path], options: ReadOptions = ReadOptions()) -> Reading:
    """Pairs from one table (TSV, CSV, JSON, JSON Lines, Parquet or xlsx) or two line-aligned files."""
    if len(paths) == 2:
        table = read_aligned(paths, options)
        options = ReadOptions(source=options.source, target=options.target, prefer=(*table.columns,))
    elif len(paths) == 1:
        table = read_table(paths[0], options)
    else:
        raise InputError(f"Give one file of pairs, or two line-aligned files, not {len(paths)} files.")
    if not table.lines:
        raise InputError(f"{paths[0].name} has no rows of data. Give a file with at least one pair.")
    if len(table.columns) < 2:
        raise InputError(
            f"{paths[0].name} has no two columns. Give a table with a source and a target in each "
            f"{table.unit}, or two line-aligned files."
        )
    return _pairs(table, paths, *choose_sides(table.columns, paths[0], options))


def _pairs(table: Table, paths: Sequence[Path], source: str, target: str) -> Reading:
    cells = {name: [clean(cell) for cell in table.columns.pop(name)] for name in list(table.columns)}
    sources, targets = cells.pop(source), cells.pop(target)
    files = [path.name for path in paths]
    for file, side in zip([files[0], files[-1]], [sources, targets], strict=True):
        limits.check_lengths(side, file, table.unit, table.lines)
    rows: list[int] = []
    skipped = list(table.preamble)
    for row, (line, has_source, has_target) in enumerate(zip(table.lines, sources, targets, strict=True)):
        if has_source and has_target:
            rows.append(row)
        else:
            lack = "no target" if has_source else "no source" if has_target else "empty"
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
