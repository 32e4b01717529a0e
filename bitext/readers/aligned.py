"""Two files, one side each, matched line by line."""

from collections.abc import Sequence
from pathlib import Path

from bitext.errors import InputError
from bitext.readers.reading import ReadOptions, Skipped
from bitext.readers.table import Table, column_names
from bitext.readers.text import last_filled, lines_of, read_text, suffix_of

_TABLE_SIGNS = {".tsv": "\t", ".csv": ",;", ".json": "{[", ".jsonl": "{["}


def read_aligned(paths: Sequence[Path], options: ReadOptions) -> Table:
    sides = [list(lines_of(read_text(path))) for path in paths]
    if all(map(_is_table, paths, sides)):
        raise InputError(
            f"{paths[0].name} and {paths[1].name} are each a table of pairs, but two files are read as "
            "the two sides of one corpus. Give one of them, and the other with --dev or --test."
        )
    counts = [len(lines) for lines in sides]
    # Blank lines after the last pair shift nothing.
    if counts[0] != counts[1] and last_filled(sides[0]) != last_filled(sides[1]):
        raise InputError(
            f"{paths[0].name} has {counts[0]} lines and {paths[1].name} has {counts[1]}, "
            "so they cannot be matched line by line. Look for a missing line, or a sentence broken in two."
        )
    start, end = int(bool(options.header)), max(counts)
    names = column_names([path.name for path in paths])
    return Table(
        form="line-aligned text",
        columns={
            name: lines[start:] + [""] * (end - len(lines)) for name, lines in zip(names, sides, strict=True)
        },
        lines=list(range(start + 1, end + 1)),
        preamble=[Skipped(1, "the header")] * start,
    )


def _is_table(path: Path, lines: list[str]) -> bool:
    signs = _TABLE_SIGNS.get(suffix_of(path), "")
    return bool(lines) and all(any(sign in line for sign in signs) for line in lines[:3])
