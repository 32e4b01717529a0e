"""Which of a table's columns are the source and the target."""

from itertools import pairwise
from pathlib import Path

from bitext.errors import InputError
from bitext.readers.contents import ADDRESSES, IDS, JSON, LABELS, MARKUP, NOTHING, NUMBERS, TEXT, holds
from bitext.readers.header import HEAD
from bitext.readers.lists import sentences_in
from bitext.readers.names import REFERENCE_WORDS, ROLES, Name, numbered, understand, with_role
from bitext.readers.reading import ReadOptions
from bitext.readers.table import Table
from bitext.wording import listed

_LIKELIEST = (TEXT, MARKUP, JSON, LABELS, IDS, NUMBERS, ADDRESSES, NOTHING)  # to be a side
_HOW = "Choose the columns with --source and --target."


def choose_sides(table: Table, path: Path, options: ReadOptions) -> tuple[str, str]:
    titles = list(table.columns)
    source, target = (
        None if flag is None else named_column(flag, titles, path)
        for flag in (options.source, options.target)
    )
    if source is None or target is None:
        found = _preferred(titles, options) or _declared(table, path) or _found(table)
        if source is None:
            source = next((column for column in found if column != target), None)
        if target is None:
            target = next((column for column in [*found[1:2], *found] if column != source), None)
    if source is None or target is None:
        raise InputError(
            f"{path.name} has no two columns that look like a source and a target: "
            f"it has {listed(titles)}. {_HOW} If the first row is a pair and not a header, use --no-header."
        )
    if source == target:
        raise InputError(f"The source and the target are both {titles[source]}. {_HOW}")
    return titles[source], titles[target]


def further_references(table: Table, source: str, target: str) -> list[str]:
    """The columns that are named as other versions of `target`: `ref2` beside `ref1`, `de.1` beside `de`."""
    if table.references:
        return [
            name for name in table.references if name not in (source, target) and target in table.references
        ]
    stem, number = numbered(target)
    named = understand(stem)
    is_target = named.language or stem in REFERENCE_WORDS or with_role([named], 1)
    if not is_target or named.role in ("output", "out"):
        stem = ""  # `output2` may well be another system's
    found = []
    for title, cells in table.columns.items():
        other, other_number = numbered(title)
        alike = stem and other == stem and other_number != number and not understand(title).bookkeeping
        called = other in ("references", "refs") or (other in ("reference", "ref") and other_number)
        fitting = (alike or called) and title not in (source, target)
        if fitting and (holds(cells) in (TEXT, holds(table.columns[target])) or sentences_in(table, title)):
            found.append(title)
    return sorted(found, key=_rank)


def named_column(flag: str | int, titles: list[str], path: Path) -> int:
    if (column := find_column(flag, titles)) is None:
        raise InputError(
            f"{path.name} has no column {str(flag).strip()!r}. It has {listed(titles)}. "
            "Give one of these names, or a number from 1."
        )
    return column


def find_column(flag: str | int, titles: list[str]) -> int | None:
    """By its number from 1, or by its name."""
    wanted = str(flag).strip()
    if wanted.isdecimal() and 1 <= int(wanted) <= len(titles):
        return int(wanted) - 1
    return _titled(wanted, titles)


def _titled(wanted: str, titles: list[str]) -> int | None:
    if wanted in titles:
        return titles.index(wanted)
    folded = wanted.casefold()
    spellings = (folded, folded.removeprefix("translation."))
    alike = [column for column, title in enumerate(titles) if title.casefold() in spellings]
    endings = [column for column, title in enumerate(titles) if title.casefold().endswith(f".{folded}")]
    return alike[0] if alike else endings[0] if len(endings) == 1 else None


def _preferred(titles: list[str], options: ReadOptions) -> list[int]:
    found = [column for name in options.prefer if (column := _titled(name, titles)) is not None]
    return found if len(set(found)) == 2 else []


def _declared(table: Table, path: Path) -> list[int]:
    """The sides, where the form itself says which they are."""
    titles, texts = list(table.columns), table.texts
    if len(texts) == 1 and not table.keys and table.form != "TMX":
        texts += [titles[at] for at in with_role([*map(understand, titles)], 1)]
    elif texts and (len(texts) == 1 or not table.source):
        raise InputError(f"{path.name} holds only one side ({table.form}). Give the other as a second file.")
    return [titles.index(name) for name in texts[:2]]


def _found(table: Table) -> list[int]:
    """The likeliest source and target; fewer, if the table has no two columns of text."""
    columns = table.columns
    heads = [[cell for cell in cells[:HEAD] if cell.strip()] for cells in columns.values()]
    kinds = [_kind(table, title) for title in columns]
    names = [_in_view_of(name, head) for name, head in zip(_names([*columns], kinds), heads, strict=True)]
    # An empty column gives way to another of its role, as Alpaca's `input` does to `instruction`.
    for side in (0, 1):
        if any(kinds[at] != NOTHING for at in with_role(names, side)):
            for at in with_role(names, side):
                names[at] = Name() if kinds[at] == NOTHING else names[at]
    sizes = [sum(map(len, head)) for head in heads]
    for sources, targets in ROLES:
        # Beside `source_text`, a column `source` holds a language or a provenance.
        sides = [
            max(
                (at for at, name in enumerate(names) if name.role in words), key=sizes.__getitem__, default=-1
            )
            for words in (sources, targets)
        ]
        if -1 not in sides and sides[0] != sides[1]:
            return sides
    languages = [column for column, name in enumerate(names) if name.language]
    # `id` and `no` are also the codes of Indonesian and Norwegian.
    languages = [at for at in languages if not names[at].bookkeeping or len(names) == 2]
    if len(languages) > 1:
        return languages[:2]
    text = [at for at, name in enumerate(names) if not name.bookkeeping and kinds[at] != NOTHING]
    likeliest = sorted(text, key=lambda at: (_LIKELIEST.index(kinds[at]), _counts_rows(heads[at])))
    text = [at for at in text if at in likeliest[:2] or kinds[at] == TEXT]
    target = with_role(names, 1)[:1]
    known_first = sorted(text, key=lambda at: not (names[at].language or names[at].generic))
    source = [at for at in [*with_role(names, 0), *(known_first if target else text)] if [at] != target][:1]
    rest = sorted((at for at in text if at not in source + target), key=lambda at: not names[at].language)
    return (source + target + rest)[:2] if source else []


def _kind(table: Table, title: str) -> str:
    kind = holds(cells := table.columns[title])
    if kind == NOTHING and any(map(str.strip, cells)):
        return TEXT  # too sparse for the sample
    return TEXT if kind == JSON and sentences_in(table, title) else kind


def _names(titles: list[str], kinds: list[str]) -> list[Name]:
    """The first of `ref1`, `ref2` stands for them all, and the text in `sql.human_readable` for `sql`."""
    names = [understand(title) for title in titles]
    seen = {numbered(title)[0] for title in titles if not numbered(title)[1]}
    for at, title in sorted(enumerate(titles), key=lambda column: _rank(column[1])):
        stem, number = numbered(title)
        if names[at] != Name():
            continue
        if number and stem not in seen and not understand(stem).generic:
            seen.add(stem)
            names[at] = understand(stem)
        elif not number and "." in title and kinds[at] == TEXT:
            names[at] = Name(role=understand(title.partition(".")[0]).role)
    return names


def _rank(title: str) -> str:
    return numbered(title)[1].zfill(3)


def _in_view_of(name: Name, head: list[str]) -> Name:
    if name.language and name.bookkeeping and sum(" " in cell.strip() for cell in head) > len(head) / 2:
        return Name(language=name.language)
    return name


def _counts_rows(head: list[str]) -> bool:
    if len(head) < 2 or not all(cell.strip().isdecimal() and len(cell) < 20 for cell in head):
        return False
    return all(int(above) <= int(below) for above, below in pairwise(head))
