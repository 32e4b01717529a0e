"""Two files, one side each, matched line by line, or segment by segment."""

import re
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from bitext.errors import InputError
from bitext.readers.contents import IDS, NUMBERS, holds
from bitext.readers.header import HEAD
from bitext.readers.reading import ReadOptions, Skipped
from bitext.readers.table import Table, column_names
from bitext.readers.text import last_filled, lines_of, suffix_of

_TABLE_SIGNS = {".tsv": "\t", ".csv": ",;", ".json": "{[", ".jsonl": "{["}
_MOSTLY = 0.8
# IWSLT's training files describe each talk in lines of their own, and Europarl's mark each speaker.
_TALK = re.compile(
    r"\s*</?(url|keywords|speaker|talkid|title|description|reviewer|translator|transcript|doc)\b.*>\s*$"
)
_SITTING = re.compile(r"\s*<(?:(?:CHAPTER|SPEAKER) ID=[^<>]*|P)>\s*$")


def read_aligned(paths: Sequence[Path], files: Sequence[Table | str], options: ReadOptions) -> Table:
    names = column_names([path.name for path in paths])
    sides = [[*lines_of(file)] if isinstance(file, str) else _only_side(file, paths) for file in files]
    tables = [file for file in files if isinstance(file, Table)]
    table = Table(form=tables[0].form if tables else "line-aligned text")
    table.source, table.references = names[0], names[1:]
    if len(tables) == 2 and not set(tables[0].keys).isdisjoint(tables[1].keys):
        return _by_segment(table, *tables)
    ids = _shared_ids(sides)
    if ids:
        sides = [[line.partition("\t")[2] for line in lines] for lines in sides]
    elif all(map(_is_table, paths, sides)):
        raise _each_a_table(paths)
    counts = [len(lines) for lines in sides]
    # Blank lines after the last pair shift nothing.
    if counts[0] != counts[1] and last_filled(sides[0]) != last_filled(sides[1]):
        units = ["lines" if isinstance(file, str) else "segments" for file in files]
        raise InputError(
            f"{paths[0].name} has {counts[0]} {units[0]} and {paths[1].name} has {counts[1]}, "
            "so they cannot be matched line by line. Look for a missing line, or a sentence broken in two."
        )
    start, end = 1 if options.header and not tables else 0, max(counts)
    columns = dict(zip(names, sides, strict=True)) | ({"id": ids} if ids else {})
    table.columns = {name: lines[start:] + [""] * (end - len(lines)) for name, lines in columns.items()}
    table.lines = list(range(start + 1, end + 1))
    table.preamble = [Skipped(1, "the header")] if start else []
    table.unit = "segment" if tables else "line"
    _blank_tag_lines(table)
    return table


def _only_side(table: Table, paths: Sequence[Path]) -> list[str]:
    if not table.keys or (table.source and len(table.texts) > 1):
        raise InputError(
            f"One of {paths[0].name} and {paths[1].name} is a whole table ({table.form}), but two files are "
            "read as the two sides of one corpus. Give one of them, and the other with --dev or --test."
        )
    return table.columns[table.texts[0]]


def _by_segment(table: Table, first: Table, second: Table) -> Table:
    """A segment that one file lacks loses its pair, and shifts nothing."""
    row_of = {key: row for row, key in enumerate(second.keys)}
    rows = [row_of.pop(key, None) for key in first.keys]
    table.references += [f"{table.references[0]} ({at})" for at in range(2, len(second.references) + 1)]
    table.columns[table.source], table.lines = first.columns[first.texts[0]], first.lines
    for title, name in zip(table.references, second.texts, strict=False):
        table.columns[title] = ["" if row is None else second.columns[name][row] for row in rows]
    table.columns |= {name: cells for name, cells in first.columns.items() if name not in first.texts}
    if row_of:
        line = second.lines[min(row_of.values())]
        table.remarks.append(
            f"Segments of {table.references[0]} with no source: {len(row_of):,}, from line {line}."
        )
    return table


def _shared_ids(sides: list[list[str]]) -> list[str]:
    """The ids that both files put before each sentence, if they do."""
    if not all(lines and lines[0].count("\t") == 1 for lines in sides):
        return []
    first, second = ([line.partition("\t")[0] for line in lines[: last_filled(lines)]] for lines in sides)
    return first if first == second and holds(first) in (IDS, NUMBERS) else []


def _is_table(path: Path, lines: list[str]) -> bool:
    head = list(islice(filter(None, map(str.strip, lines)), HEAD))
    signs = _TABLE_SIGNS.get(suffix_of(path), "")
    paired = sum("\t" in line or " ||| " in line or line.startswith('{"') for line in head)
    named = all(any(sign in line for sign in signs) for line in head[:3])
    return bool(head) and (named or (paired >= _MOSTLY * len(head) and paired > 1))


def _each_a_table(paths: Sequence[Path]) -> InputError:
    return InputError(
        f"{paths[0].name} and {paths[1].name} are each a table of pairs, but two files are read as "
        "the two sides of one corpus. Give one of them, and the other with --dev or --test."
    )


def _blank_tag_lines(table: Table) -> None:
    sources, targets = (table.columns[name] for name in table.texts)
    talks = any(line.lstrip().startswith(("<talkid>", "<url>")) for line in sources[:HEAD])
    tag = _TALK if talks else _SITTING
    for row, line in enumerate(sources):
        if "<" in line and tag.match(line) and tag.match(targets[row]):
            sources[row] = targets[row] = ""
            table.faults[table.lines[row]] = Skipped.TAGS
